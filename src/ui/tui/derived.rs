//! Cached values that are computed from a key, and computed again only when the key changes.
//!
//! A [`Memo`] does that at once, and a [`Derived`] does it in the background.

use std::ops::Deref;
use std::sync::{Arc, Mutex, PoisonError};

use super::event::{Effect, Effects, Event, Job};

/// An `Arc` that is equal only to itself, which makes a large value a cheap key.
pub struct Same<T>(pub Arc<T>);

pub fn same<T>(value: &Arc<T>) -> Same<T> {
    Same(value.clone())
}

impl<T> Clone for Same<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<T> PartialEq for Same<T> {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl<T> Deref for Same<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

/// A value that is computed on the interface's thread.
pub struct Memo<K, V> {
    key: Option<K>,
    value: V,
}

impl<K, V: Default> Default for Memo<K, V> {
    fn default() -> Self {
        Self { key: None, value: V::default() }
    }
}

impl<K: PartialEq, V> Memo<K, V> {
    /// Computes the value again if the key is new, and returns whether it did.
    pub fn refresh(&mut self, key: K, make: impl FnOnce(&K) -> V) -> bool {
        let is_new = self.key.as_ref() != Some(&key);
        if is_new {
            self.value = make(&key);
            self.key = Some(key);
        }
        is_new
    }
}

impl<K, V> Deref for Memo<K, V> {
    type Target = V;

    fn deref(&self) -> &V {
        &self.value
    }
}

/// A value that is computed by a job. Only the newest key counts: an older job finds its mailbox gone, and stops.
pub struct Derived<K, V> {
    key: Option<K>,
    /// Where the job for `key` leaves its value. It is `None` once that value has been taken.
    mailbox: Option<Arc<Mailbox<V>>>,
    latest: Option<Arc<V>>,
    /// The running job holds this lock, so that only one runs at a time.
    job_lock: Arc<Mutex<()>>,
}

type Mailbox<V> = Mutex<Option<V>>;

/// Tells a job whether anyone still waits for it.
pub type Wanted<'a> = &'a (dyn Fn() -> bool + Sync);

impl<K, V> Default for Derived<K, V> {
    fn default() -> Self {
        Self {
            key: None,
            mailbox: None,
            latest: None,
            job_lock: Arc::default(),
        }
    }
}

impl<K: Clone + PartialEq + Send + 'static, V: Send + 'static> Derived<K, V> {
    /// Starts a job if the key is new, and takes the value of one that has finished. Returns whether it took one.
    pub fn refresh(
        &mut self,
        key: K,
        effects: &mut Effects,
        make: impl FnOnce(K, Wanted) -> Option<V> + Send + 'static,
    ) -> bool {
        if self.key.as_ref() != Some(&key) {
            effects.push(Effect::Job(self.new_job(key, make)));
        }
        self.take_finished()
    }

    /// Like [`Self::refresh`], but the job waits for a pause. This is for work that would slow typing down.
    pub fn refresh_later(
        &mut self,
        key: K,
        effects: &mut Effects,
        make: impl FnOnce(K, Wanted) -> Option<V> + Send + 'static,
    ) -> bool {
        if self.key.as_ref() != Some(&key) {
            effects.push(Effect::Later(self.new_job(key, make)));
        }
        self.take_finished()
    }

    fn new_job(&mut self, key: K, make: impl FnOnce(K, Wanted) -> Option<V> + Send + 'static) -> Job {
        self.key = Some(key.clone());
        let mailbox = Arc::downgrade(self.mailbox.insert(Arc::default()));
        let job_lock = self.job_lock.clone();

        Box::new(move || {
            let _running = job_lock.lock().unwrap_or_else(PoisonError::into_inner);
            let is_wanted = || mailbox.strong_count() > 0;
            if !is_wanted() {
                return None;
            }
            let value = make(key, &is_wanted)?;
            let mailbox = mailbox.upgrade()?;
            *mailbox.lock().ok()? = Some(value);
            Some(Event::Derived)
        })
    }

    fn take_finished(&mut self) -> bool {
        let finished = self.mailbox.as_ref().and_then(|mailbox| mailbox.lock().ok()?.take());
        let Some(value) = finished else {
            return false;
        };
        self.latest = Some(Arc::new(value));
        self.mailbox = None;
        true
    }
}

impl<K, V> Derived<K, V> {
    /// The value of the current key, if its job has finished.
    pub fn fresh(&self) -> Option<&Arc<V>> {
        if self.is_working() { None } else { self.latest.as_ref() }
    }

    /// The newest value, which stays on the screen until the fresh one is there.
    pub fn latest(&self) -> Option<&Arc<V>> {
        self.latest.as_ref()
    }

    pub fn is_working(&self) -> bool {
        self.mailbox.is_some()
    }

    pub fn clear(&mut self) {
        self.key = None;
        self.mailbox = None;
        self.latest = None;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn ask_for(double: &mut Derived<u32, u32>, number: u32, effects: &mut Effects) {
        double.refresh(number, effects, |number, _| Some(number * 2));
    }

    /// Runs the jobs, and returns for each whether it delivered a value.
    fn run_jobs(effects: &mut Effects) -> Vec<bool> {
        let mut delivered = Vec::new();
        for effect in effects.drain(..) {
            if let Effect::Job(job) = effect {
                delivered.push(job().is_some());
            }
        }
        delivered
    }

    #[test]
    fn only_the_newest_job_runs_and_the_old_value_stays_until_then() {
        let mut double = Derived::default();
        let mut effects = Effects::new();
        ask_for(&mut double, 1, &mut effects);
        ask_for(&mut double, 2, &mut effects);
        assert_eq!(run_jobs(&mut effects), [false, true]);

        ask_for(&mut double, 2, &mut effects);
        assert_eq!(double.fresh(), Some(&Arc::new(4)));

        ask_for(&mut double, 3, &mut effects);
        assert_eq!(double.fresh(), None);
        assert_eq!(double.latest(), Some(&Arc::new(4)));
    }
}
