//! Named systems in ordered groups, over one struct of your own.

use std::fmt;

use crate::Group;

struct System<S> {
    group: Group,
    name: &'static str,
    run: Box<dyn FnMut(&mut S) + Send>,
}

/// Systems that are each handed the same `S`: a struct that holds your [`World`](crate::World) and
/// has a field for each resource.
///
/// Use it in place of an [`Engine`](crate::Engine) when the whole must be `Send`, or when callers
/// need plain references to resources. The price is that nobody can add a resource from outside.
///
/// ```
/// use hindsight_engine::{Group, TypedSchedule, World};
///
/// #[derive(Default)]
/// struct Game {
///     world: World,
///     sent: u32,
/// }
///
/// let mut schedule = TypedSchedule::<Game>::new();
/// schedule.add(Group::Send, "send", |game| game.sent = game.world.len());
/// schedule.add(Group::Receive, "spawn", |game| _ = game.world.spawn((1.5_f32,)));
///
/// let mut game = Game::default();
/// let thread = std::thread::spawn(move || {
///     schedule.run_group(Group::Receive, &mut game);
///     assert_eq!(game.sent, 0);
///     schedule.run_group(Group::Send, &mut game);
///     game.sent
/// });
/// assert_eq!(thread.join().unwrap(), 1);
/// ```
pub struct TypedSchedule<S> {
    systems: Vec<System<S>>,
}

impl<S> TypedSchedule<S> {
    /// No systems yet.
    pub fn new() -> Self {
        TypedSchedule { systems: Vec::new() }
    }

    /// Adds a system at the end of its group.
    pub fn add(
        &mut self,
        group: Group,
        name: &'static str,
        run: impl FnMut(&mut S) + Send + 'static,
    ) -> &mut Self {
        self.systems.push(System { group, name, run: Box::new(run) });
        self
    }

    /// Runs one group's systems, in the order of adding.
    pub fn run_group(&mut self, group: Group, state: &mut S) {
        for system in self.systems.iter_mut().filter(|system| system.group == group) {
            (system.run)(state);
        }
    }
}

impl<S> Default for TypedSchedule<S> {
    fn default() -> Self {
        Self::new()
    }
}

/// Lists each system's group and name.
impl<S> fmt::Debug for TypedSchedule<S> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let systems = self.systems.iter().map(|system| (system.group, system.name));
        formatter.debug_list().entries(systems).finish()
    }
}
