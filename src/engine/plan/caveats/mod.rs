//! What a reader should know before trusting a plan: what is assumed, unmeasured or unseen.

pub mod doubts;
pub mod notices;
pub mod unseen;
