//! Values that follow from a key, and are made again only when it changes: at once, or in the background.

use std::ops::Deref;
use std::sync::{Arc, Mutex, PoisonError, Weak};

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

/// Made on the interface's thread.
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
    /// Returns whether the value was made again.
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

/// Made by a job. Only the newest key counts: an older job finds its mailbox gone, and stops or never starts.
pub struct Derived<K, V> {
    key: Option<K>,
    mailbox: Option<Arc<Mailbox<V>>>,
    latest: Option<Arc<V>>,
    /// Held by the job that is running, so that there is one at a time.
    lane: Arc<Mutex<()>>,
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
            lane: Arc::default(),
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
        self.follow(key, |job| effects.push(Effect::Job(job)), make)
    }

    /// The same for work that would slow typing down, which waits for a pause.
    pub fn refresh_later(
        &mut self,
        key: K,
        effects: &mut Effects,
        make: impl FnOnce(K, Wanted) -> Option<V> + Send + 'static,
    ) -> bool {
        self.follow(key, |job| effects.push(Effect::Later(job)), make)
    }

    fn follow(
        &mut self,
        key: K,
        start: impl FnOnce(Job),
        make: impl FnOnce(K, Wanted) -> Option<V> + Send + 'static,
    ) -> bool {
        if self.key.as_ref() != Some(&key) {
            let mailbox = Arc::downgrade(self.mailbox.insert(Arc::default()));
            let (lane, key) = (self.lane.clone(), self.key.insert(key).clone());
            start(Box::new(move || {
                let _turn = lane.lock().unwrap_or_else(PoisonError::into_inner);
                let wanted = || mailbox.strong_count() > 0;
                deliver(&mailbox, wanted().then(|| make(key, &wanted))??)
            }));
        }
        let arrived = self.mailbox.as_ref().and_then(|mailbox| mailbox.lock().ok()?.take());
        let Some(value) = arrived else { return false };
        (self.latest, self.mailbox) = (Some(value.into()), None);
        true
    }
}

impl<K, V> Derived<K, V> {
    /// The value of the current key.
    pub fn fresh(&self) -> Option<&Arc<V>> {
        self.latest.as_ref().filter(|_| self.mailbox.is_none())
    }

    /// The newest value, to keep on the screen until the fresh one is there.
    pub fn latest(&self) -> Option<&Arc<V>> {
        self.latest.as_ref()
    }

    pub fn is_working(&self) -> bool {
        self.mailbox.is_some()
    }

    pub fn clear(&mut self) {
        (self.key, self.mailbox, self.latest) = (None, None, None);
    }
}

fn deliver<V>(mailbox: &Weak<Mailbox<V>>, value: V) -> Option<Event> {
    *mailbox.upgrade()?.lock().ok()? = Some(value);
    Some(Event::Derived)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_newest_job_runs_and_the_old_value_stays_until_then() {
        let (mut double, mut effects) = (Derived::<u32, u32>::default(), Effects::new());
        let run = |effects: &mut Effects| {
            let delivers = |effect| {
                if let Effect::Job(job) = effect {
                    job().is_some()
                } else {
                    false
                }
            };
            effects.drain(..).map(delivers).collect::<Vec<_>>()
        };
        let mut refresh = |key, effects: &mut Effects| {
            double.refresh(key, effects, |key, _| Some(key * 2));
            (
                double.fresh().map(|value| **value),
                double.latest().map(|value| **value),
            )
        };
        refresh(1, &mut effects);
        refresh(2, &mut effects);
        assert_eq!(run(&mut effects), [false, true]);
        assert_eq!(refresh(2, &mut effects), (Some(4), Some(4)));
        assert_eq!(refresh(3, &mut effects), (None, Some(4)));
    }
}
