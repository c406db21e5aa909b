use godot::prelude::*;

/// As many as a connection's queue would take.
const MAX_QUEUED: usize = 1024;

#[derive(GodotConvert, Var, Export, Clone, Copy, Default, PartialEq)]
#[godot(via = i64)]
pub enum Route {
    #[default]
    ToServer,
    ToOwner,
    Multicast,
    MulticastSkipOwner,
}

/// An RPC on the scene whose root is this node's parent.
#[derive(GodotClass)]
#[class(init, base = Node)]
pub struct HindsightCall {
    /// Which way it goes. Only the scene's owner can call the server.
    #[export]
    pub route: Route,
    /// A reliable call arrives once, in order. Any other arrives at most once.
    #[export]
    #[init(val = true)]
    pub reliable: bool,
    /// How often each client may call the server.
    #[export(range = (1.0, 1000.0))]
    #[init(val = 30)]
    pub per_second: u32,
    pub queued: Vec<VarArray>,
    base: Base<Node>,
}

#[godot_api]
impl HindsightCall {
    /// The call has arrived. A client may send any `arguments`, so a server should check them.
    #[signal]
    pub fn received(arguments: VarArray);

    /// Makes the call, at the end of the next physics tick. An argument may be anything but an
    /// object. The call is lost if the scene is freed before it arrives, so tell of an end on a
    /// scene that stays.
    #[func]
    fn send(&mut self, arguments: AnyArray) {
        if self.queued.len() == MAX_QUEUED {
            return godot_error!("Hindsight: a call was dropped, because {MAX_QUEUED} are waiting");
        }
        self.queued.push(arguments.duplicate_deep().iter_shared().collect());
    }
}
