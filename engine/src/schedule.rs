//! Named systems in ordered groups.

use hecs::World;

use crate::Resources;

/// The stages of one tick, in the order in which they run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Group {
    /// Packets in.
    Receive,
    /// Requests and input.
    PrePhysics,
    /// Movement.
    Physics,
    /// Whatever needs this tick's final positions.
    PostPhysics,
    /// Packets out.
    Send,
}

impl Group {
    pub(crate) const ALL: [Group; 5] =
        [Group::Receive, Group::PrePhysics, Group::Physics, Group::PostPhysics, Group::Send];
}

/// No system has this name.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("no system is named {0:?}")]
pub struct UnknownSystem(String);

type Run<T> = Box<dyn FnMut(&mut World, &Resources, T)>;

struct System<T> {
    group: Group,
    name: &'static str,
    run: Run<T>,
}

/// The systems. They run group by group, and within a group in the order in which they were added.
pub struct Schedule<T> {
    systems: Vec<System<T>>,
}

impl<T: Copy> Schedule<T> {
    pub(crate) fn new() -> Self {
        Schedule { systems: Vec::new() }
    }

    /// Adds a system at the end of its group.
    pub fn add(
        &mut self,
        group: Group,
        name: &'static str,
        run: impl FnMut(&mut World, &Resources, T) + 'static,
    ) -> &mut Self {
        self.systems.push(System { group, name, run: Box::new(run) });
        self
    }

    /// Adds a system straight after the one named `anchor`, in the same group.
    pub fn add_after(
        &mut self,
        anchor: &str,
        name: &'static str,
        run: impl FnMut(&mut World, &Resources, T) + 'static,
    ) -> Result<(), UnknownSystem> {
        let at = self.position(anchor)?;
        let group = self.systems[at].group;
        self.systems.insert(at + 1, System { group, name, run: Box::new(run) });
        Ok(())
    }

    /// Swaps the code of a system, keeping its name and place.
    pub fn replace(
        &mut self,
        name: &str,
        run: impl FnMut(&mut World, &Resources, T) + 'static,
    ) -> Result<(), UnknownSystem> {
        let at = self.position(name)?;
        self.systems[at].run = Box::new(run);
        Ok(())
    }

    pub(crate) fn run(&mut self, group: Group, world: &mut World, resources: &Resources, tick: T) {
        for system in self.systems.iter_mut().filter(|system| system.group == group) {
            (system.run)(world, resources, tick);
        }
    }

    fn position(&self, name: &str) -> Result<usize, UnknownSystem> {
        let found = self.systems.iter().position(|system| system.name == name);
        found.ok_or_else(|| UnknownSystem(name.to_owned()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Engine;

    fn says(word: &'static str) -> impl FnMut(&mut World, &Resources, u32) {
        move |_, resources, tick| resources.get_mut::<Vec<String>>().push(format!("{word}{tick}"))
    }

    #[test]
    fn groups_run_in_order_and_systems_can_be_swapped() {
        let mut engine = Engine::new();
        engine.resources.insert(Vec::<String>::new());
        let schedule = &mut engine.schedule;
        schedule.add(Group::Send, "send", says("send"));
        schedule.add(Group::Physics, "a", says("a")).add(Group::Physics, "c", says("c"));
        schedule.add_after("a", "b", says("b")).unwrap();
        schedule.replace("c", says("other")).unwrap();
        assert_eq!(schedule.replace("d", says("d")), Err(UnknownSystem("d".into())));
        engine.tick(7);
        assert_eq!(*engine.resources.get::<Vec<String>>(), ["a7", "b7", "other7", "send7"]);
    }
}
