//! Class initialization (JVMS 5.5).

use crate::class::Class;
use crate::lang::{known, names};
use crate::{Handle, Held, Result, Thread, Thrown};
use longship_classfile::Constant;
use parking_lot::{Condvar, Mutex};
use std::sync::OnceLock;
use std::sync::atomic::Ordering::{Acquire, Release};

#[derive(Copy, Clone, Default, PartialEq, Eq)]
enum State {
    #[default]
    NotStarted,
    /// By the thread whose state is at this address.
    UnderWay(usize),
    /// That thread is telling listeners of the class, and only it may start.
    Announcing(usize),
    Done,
    Failed,
}

#[derive(Default)]
pub(in crate::class) struct Initialization {
    state: Mutex<State>,
    ended: Condvar,
    /// What later attempts report as their cause.
    failure: OnceLock<Held>,
    pub strict_statics: crate::class::linking::strict::StrictStatics,
}

impl Class {
    pub fn is_initialized(&self) -> bool {
        self.hub.is_initialized.load(Acquire)
    }

    /// Returns once the class is initialized, or at once if this very thread is initializing it.
    #[inline]
    pub fn initialize(&self, thread: &mut Thread) -> Result<()> {
        if self.is_initialized() { Ok(()) } else { thread.scope(|thread| self.initialize_slowly(thread)) }
    }

    pub fn has_failed_to_initialize(&self) -> bool {
        *self.initialization.state.lock() == State::Failed
    }

    pub(super) fn holding_off_initialization(&self, thread: &mut Thread, body: impl FnOnce(&mut Thread)) {
        let (state, own) = (&self.initialization.state, State::Announcing(std::ptr::from_ref(thread.shared()).addr()));
        let change = |from, to| {
            let mut state = state.lock();
            *state = if *state == from { to } else { *state };
        };
        change(State::NotStarted, own);
        body(thread);
        change(own, State::NotStarted);
        self.initialization.ended.notify_all();
    }

    fn initialize_slowly(&self, thread: &mut Thread) -> Result<()> {
        self.link(thread)?;
        let Initialization { state, ended, failure, .. } = &self.initialization;
        let address = std::ptr::from_ref(thread.shared()).addr();
        let found = thread.blocking(|| {
            let mut state = state.lock();
            ended.wait_while(
                &mut state,
                |it| matches!(*it, State::UnderWay(by) | State::Announcing(by) if by != address),
            );
            let found = *state;
            if let State::NotStarted | State::Announcing(_) = found {
                *state = State::UnderWay(address);
            }
            found
        });
        match found {
            State::NotStarted | State::Announcing(_) => {}
            State::UnderWay(_) | State::Done => return Ok(()),
            State::Failed => {
                let cause = failure.get().map(|cause| cause.handle(thread));
                let message = format!("Could not initialize class {self}");
                return Err(thread.throw_with_cause(names::NO_CLASS_DEF_FOUND, Some(&message), cause));
            }
        }
        let outcome = self.initialize_supertypes(thread).and_then(|()| self.run_initializer(thread));
        let outcome = outcome.map_err(|thrown| self.record_failure(thread, thrown));
        self.hub.is_initialized.store(outcome.is_ok(), Release);
        *state.lock() = if outcome.is_ok() { State::Done } else { State::Failed };
        ended.notify_all();
        outcome
    }

    fn initialize_supertypes(&self, thread: &mut Thread) -> Result<()> {
        self.assign_constant_values(thread)?;
        if !self.is_interface() {
            self.superclass.map_or(Ok(()), |superclass| superclass.initialize(thread))?;
            self.initialize_interfaces_with_defaults(thread, &mut Vec::new())?;
        }
        Ok(())
    }

    /// `seen` keeps a lattice of interfaces from being walked once for each path through it.
    fn initialize_interfaces_with_defaults(&self, thread: &mut Thread, seen: &mut Vec<&Class>) -> Result<()> {
        for &interface in &self.interfaces {
            if !seen.contains(&interface) {
                seen.push(interface);
                interface.initialize_interfaces_with_defaults(thread, seen)?;
                if interface.methods.iter().any(|method| !method.is_abstract() && !method.is_static()) {
                    interface.initialize(thread)?;
                }
            }
        }
        Ok(())
    }

    fn assign_constant_values(&self, thread: &mut Thread) -> Result<()> {
        let Some(file) = self.file() else { return Ok(()) };
        for field in self.fields.iter().filter(|field| field.is_static()) {
            let Some(index) = field.info.and_then(|info| info.constant_value) else { continue };
            let value = match file.pool.get(index) {
                Some(Constant::String(_)) => {
                    thread.intern_name(file.pool.string(index).expect("the pool is checked"))?.into()
                }
                _ => self.constants().resolve_constant(thread, index)?,
            };
            field.write(thread, self.mirror(thread), value);
        }
        Ok(())
    }

    fn run_initializer(&self, thread: &mut Thread) -> Result<()> {
        let initializer = self.declared_method("<clinit>".into(), "()V".into());
        let registered = if self.is_event() { crate::vm().library.register_event_class(thread, self) } else { Ok(()) };
        let outcome =
            registered.and_then(|()| initializer.map(|initializer| thread.call(initializer, &[])).transpose());
        let Err(thrown) = outcome.and_then(|_| self.check_strict_statics(thread)) else { return Ok(()) };
        let exception = thread.catch(thrown);
        if exception.get(thread).class().ancestry().any(|class| class.name == names::ERROR) {
            return Err(thread.throw(exception));
        }
        self.remember_cause(thread, exception);
        let wrapper = known::EXCEPTION_IN_INITIALIZER_WITH_CAUSE.construct(thread, &[exception.into()])?;
        Err(thread.throw(wrapper))
    }

    fn record_failure(&self, thread: &mut Thread, thrown: Thrown) -> Thrown {
        let exception = thread.catch(thrown);
        self.remember_cause(thread, exception);
        thread.throw(exception)
    }

    /// Keeps a description of `exception`, not the object, which may hold on to anything. If there is no stack or heap
    /// left for that, later attempts have no cause.
    fn remember_cause(&self, thread: &mut Thread, exception: Handle) {
        if self.initialization.failure.get().is_none() {
            match thread.describe_initialization_failure(exception) {
                Ok(cause) => _ = self.initialization.failure.set(self.hold(cause.get(thread))),
                Err(thrown) => _ = thread.catch(thrown),
            }
        }
    }
}
