//! Making and throwing exceptions from the VM.

use super::known::{CAUSE, DETAIL_MESSAGE, THREAD, THROWABLE};
use super::{names, string};
use crate::{ClassKey, FieldKey, Handle, MethodKey, Reference, Result, Root, Thread, Thrown, Value, fatal, vm};
use std::fmt::Display;
use std::sync::OnceLock;

static OUT_OF_MEMORY: ClassKey = ClassKey::new(names::OUT_OF_MEMORY);
static STACK_OVERFLOW: ClassKey = ClassKey::new(names::STACK_OVERFLOW);
static STACK_TRACE: FieldKey<Reference> = FieldKey::new(&THROWABLE, "stackTrace");
static SUPPRESSED: FieldKey<Reference> = FieldKey::new(&THROWABLE, "suppressedExceptions");
static UNASSIGNED_STACK: FieldKey<Reference> = FieldKey::new(&THROWABLE, "UNASSIGNED_STACK");
static SUPPRESSED_SENTINEL: FieldKey<Reference> = FieldKey::new(&THROWABLE, "SUPPRESSED_SENTINEL");
static THREAD_NAME: FieldKey<Reference> = FieldKey::new(&THREAD, "name");
static GET_STACK_TRACE: MethodKey = MethodKey::new(&THROWABLE, "getStackTrace", "()[Ljava/lang/StackTraceElement;");

/// The error that is thrown when there is no room even for a new error. It has no stack trace, and takes no cause and no
/// suppressed exceptions, so all threads can share it.
#[derive(Default)]
pub(crate) struct Preallocated(OnceLock<Root>);

impl Thread {
    /// Readies the errors that are thrown when no Java code can run. `Throwable` must be able to initialize.
    pub fn prepare_errors(&mut self) -> Result<()> {
        STACK_OVERFLOW.initialized(self)?;
        let error = OUT_OF_MEMORY.allocate(self)?;
        let message = self.new_string("Java heap space")?;
        DETAIL_MESSAGE.set(error.get(self), message.get(self));
        vm().errors.0.get_or_init(|| Root::new(error.get(self)));
        Ok(())
    }

    /// Makes an exception of the boot class `class` with its ordinary constructor.
    pub fn new_exception(&mut self, class: &str, message: Option<&str>, cause: Option<Handle>) -> Result<Handle> {
        if vm().errors.0.get().is_none() {
            fatal(format_args!("{class} before the library could throw: {}", message.unwrap_or_default()));
        }
        let class = vm().classes.boot_loader().load(self, class.into())?;
        class.initialize(self)?;
        let message = message.map(|message| self.new_string(message)).transpose()?.map(Value::from);
        let descriptor = if message.is_some() { "(Ljava/lang/String;)V" } else { "()V" };
        let constructor = class.find_method("<init>".into(), descriptor.into()).map_err(|fault| fault.throw(self))?;
        let exception = self.construct(constructor, message.as_slice())?;
        if let Some(cause) = cause {
            CAUSE.set(exception.get(self), cause.get(self));
        }
        Ok(exception)
    }

    /// Throws a new exception of the boot class `class` or, if that cannot be made, whatever stopped it.
    pub fn throw_with_cause(&mut self, class: &str, message: Option<&str>, cause: Option<Handle>) -> Thrown {
        self.scope(|thread| {
            thread.new_exception(class, message, cause).map_or_else(|thrown| thrown, |made| thread.throw(made))
        })
    }

    pub fn throw_new(&mut self, class: &str, message: impl Display) -> Thrown {
        self.throw_with_cause(class, Some(&message.to_string()), None)
    }

    /// Throws an exception that has no message.
    pub fn throw_plain(&mut self, class: &str) -> Thrown {
        self.throw_with_cause(class, None, None)
    }

    /// Takes the pending exception if it is an instance of the boot class `class`, and else leaves it pending.
    pub fn catch_only(&self, thrown: Thrown, class: &str) -> Result<Handle> {
        let pending = self.pending_exception().expect("an exception is pending").class();
        if pending.ancestry().any(|ancestor| ancestor.name() == class) { Ok(self.catch(thrown)) } else { Err(thrown) }
    }

    pub(crate) fn throw_stack_overflow(&mut self) -> Thrown {
        self.throw_without_java(&STACK_OVERFLOW, None)
    }

    pub fn throw_out_of_memory(&mut self, message: &str) -> Thrown {
        self.throw_without_java(&OUT_OF_MEMORY, Some(message))
    }

    /// Does by hand what the constructor would, as there may be no stack or heap to run it with.
    fn throw_without_java(&mut self, class: &ClassKey, message: Option<&str>) -> Thrown {
        let Some(last_resort) = vm().errors.0.get() else {
            fatal(format_args!("{} while the VM starts", message.unwrap_or("the stack overflowed")));
        };
        vm().library.forget_scoped_values(self);
        self.scope(|thread| {
            if thread.local().is_making_error.replace(true) {
                return thread.throw(last_resort.handle(thread));
            }
            let made = thread.make_error(class, message);
            thread.local().is_making_error.set(false);
            made.map_or_else(|thrown| thrown, |error| thread.throw(error))
        })
    }

    fn make_error(&mut self, class: &ClassKey, message: Option<&str>) -> Result<Handle> {
        let error = self.new_instance(class.loaded())?;
        let message = message.map(|message| self.new_string(message)).transpose()?;
        let (object, statics) = (error.get(self), THROWABLE.loaded().mirror(self));
        DETAIL_MESSAGE.set(object, message.map(|message| message.get(self)));
        CAUSE.set(object, object);
        STACK_TRACE.set(object, UNASSIGNED_STACK.get(statics));
        SUPPRESSED.set(object, SUPPRESSED_SENTINEL.get(statics));
        if let Err(thrown) = vm().library.fill_in_stack_trace(self, error) {
            // An error without a trace is better than a different error.
            self.catch(thrown);
        }
        Ok(error)
    }

    /// The cause that a class whose initializer threw `exception` gives from then on, worded as HotSpot does.
    pub(crate) fn describe_initialization_failure(&mut self, exception: Handle) -> Result<Handle> {
        let object = exception.get(self);
        let detail =
            DETAIL_MESSAGE.get(object).map(|message| format!(": {}", string::to_text(message))).unwrap_or_default();
        let thread_name =
            self.object().and_then(|thread| THREAD_NAME.get(thread)).map(string::to_text).unwrap_or_default();
        let message = format!("Exception {}{detail} [in thread \"{thread_name}\"]", object.class());
        let description = self.new_exception(names::EXCEPTION_IN_INITIALIZER, Some(&message), None)?;
        let trace = GET_STACK_TRACE.call(self, &[exception.into()])?.reference();
        STACK_TRACE.set(description.get(self), trace.map(|trace| trace.get(self)));
        Ok(description)
    }
}
