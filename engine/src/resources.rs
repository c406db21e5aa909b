//! One value for each type, shared by the systems.

use std::any::{Any, TypeId, type_name};
use std::cell::{Ref, RefCell, RefMut};
use std::collections::BTreeMap;

/// Values found by their type. Each is borrowed on its own, so a system may hold several.
#[derive(Default)]
pub struct Resources {
    cells: BTreeMap<TypeId, Box<dyn Any>>,
}

impl Resources {
    /// Stores `value`, replacing any other of its type.
    pub fn insert<R: 'static>(&mut self, value: R) {
        self.cells.insert(TypeId::of::<R>(), Box::new(RefCell::new(value)));
    }

    /// Borrows a resource.
    ///
    /// # Panics
    /// If it was never inserted or is borrowed mutably: both are mistakes in the program.
    #[track_caller]
    pub fn get<R: 'static>(&self) -> Ref<'_, R> {
        self.cell().borrow()
    }

    /// Borrows a resource mutably.
    ///
    /// # Panics
    /// If it was never inserted or is already borrowed.
    #[track_caller]
    pub fn get_mut<R: 'static>(&self) -> RefMut<'_, R> {
        self.cell().borrow_mut()
    }

    #[track_caller]
    fn cell<R: 'static>(&self) -> &RefCell<R> {
        match self.cells.get(&TypeId::of::<R>()).and_then(|cell| cell.downcast_ref()) {
            Some(cell) => cell,
            None => panic!("no resource of type {} was inserted", type_name::<R>()),
        }
    }
}
