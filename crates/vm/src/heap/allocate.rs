//! Making objects.

use super::{Obj, encoding};
use crate::class::Hub;
use crate::class::{Class, Shape};
use crate::lang::names;
use crate::thread::{Errand, Handle, Thread};
use crate::{Primitive, Result, SharedThread, vm};
use longship_abi::{header, object};
use longship_compiler::ir::Storage;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{Relaxed, Release};

/// The longest array, as on HotSpot.
const MAX_ARRAY_LENGTH: usize = i32::MAX as usize - 2;

static BY_ENDED_THREADS: AtomicU64 = AtomicU64::new(0);

/// What the `living` threads and all that have ended have allocated. It never goes down, although a thread that is ending
/// may be missed.
pub(crate) fn allocated_by(living: &[Arc<SharedThread>]) -> u64 {
    static HIGHEST: AtomicU64 = AtomicU64::new(0);
    let total = BY_ENDED_THREADS.load(Relaxed) + living.iter().map(|thread| thread.allocated_bytes()).sum::<u64>();
    HIGHEST.fetch_max(total, Relaxed).max(total)
}

impl SharedThread {
    /// The bytes of all objects that the thread has made.
    pub fn allocated_bytes(&self) -> u64 {
        self.mutator.allocated_bytes()
    }
}

impl Thread {
    /// Gives the collector what the thread has buffered, as its last act while it is running.
    pub(crate) fn stop_allocating(&self) {
        vm().heap.gc.retire(&self.shared().mutator);
        BY_ENDED_THREADS.fetch_add(self.shared().mutator.take_allocated_bytes(), Relaxed);
    }

    /// Makes the collection that [`Thread::new_object_at_once`] has put off.
    pub(crate) fn collect_if_due(&mut self) {
        vm().heap.gc.collect_if_due(self);
    }

    /// Memory for an object that the thread's buffer has no room for, or 0.
    #[inline(never)]
    fn allocate_slowly(&mut self, size: usize) -> usize {
        let gc = &vm().heap.gc;
        let is_in_need = self.local().is_making_error.get() && gc.is_nearly_full();
        // SAFETY: the caller makes the object at once.
        unsafe {
            let reserved = is_in_need.then(|| gc.allocate_in_reserve(&self.shared().mutator, size)).flatten();
            reserved.or_else(|| gc.allocate(self, size)).unwrap_or(0)
        }
    }

    /// A zeroed object of `size` bytes with its header. Before the next safepoint it must get whatever else gives its size.
    pub(crate) fn allocate(&mut self, class: &Class, size: usize) -> Result<Obj<'_>> {
        let size = encoding().align(size + class.hub().slack());
        let address = class.hub().align(self.shared().mutator.bump(size).unwrap_or_else(|| self.allocate_slowly(size)));
        // SAFETY: the memory is a new object's, which stays in place until this thread's next safepoint.
        let Some(object) = (unsafe { Obj::from_address(address) }) else {
            return Err(self.throw_heap_exhausted());
        };
        object.header().store(header::initial(class.hub().offset()), Release);
        Ok(object)
    }

    /// A small instance, or an array of this length, made without a safepoint. The heap may go past its limit for it.
    pub(crate) fn new_object_at_once(&self, class: &Class, length: i32) -> Obj<'_> {
        let hub = class.hub();
        self.new_group_at_once(
            class,
            length,
            if hub.is_array() { hub.array_size(length as usize) } else { hub.size as usize },
        )
    }

    /// The same at the start of `size` bytes, whose rest the caller may make further objects in before the next safepoint.
    pub(crate) fn new_group_at_once(&self, class: &Class, length: i32, size: usize) -> Obj<'_> {
        let hub = class.hub();
        assert!(size <= object::MAX_INLINE_SIZE as usize);
        let (shared, size) = (self.shared(), encoding().align(size + hub.slack()));
        // SAFETY: the object is made below.
        let address = unsafe {
            vm().heap.gc.allocate_at_once(&shared.mutator, size, || shared.set_errand(Errand::Collect, true))
        };
        // SAFETY: the memory is a new object's, which stays in place until this thread's next safepoint.
        let object = unsafe { Obj::from_address(hub.align(address.unwrap_or(0))) }.unwrap_or_else(|| {
            crate::fatal(format_args!("there is no memory for an object that cannot wait for a collection"))
        });
        object.header().store(header::initial(hub.offset()), Release);
        object.with_length(length)
    }

    /// So many instances of a class without pairs, which together are no larger than a group.
    #[inline]
    pub(crate) fn new_instances_at_once(&self, class: &Class, count: usize) -> impl Iterator<Item = Obj<'_>> + use<'_> {
        let (size, initial) = (encoding().align(class.hub().size as usize), header::initial(class.hub().offset()));
        let first = self.new_group_at_once(class, 0, size * count.max(1)).address();
        // SAFETY: each is in the group's memory, which stays in place until this thread's next safepoint.
        let objects =
            (0..count).map(move |index| unsafe { Obj::from_address(first + index * size) }.expect("it is not null"));
        objects.inspect(move |object| object.header().store(initial, Relaxed))
    }

    /// As [`Thread::new_group_at_once`], within the heap's limits.
    pub(crate) fn new_group(&mut self, class: &Class, length: i32, size: usize) -> Result<Obj<'_>> {
        Ok(self.allocate(class, size)?.with_length(length))
    }

    /// An instance with every field zero. The caller has seen to it that the class is concrete and initialized.
    pub fn new_instance(&mut self, class: &Class) -> Result<Handle> {
        assert!(class.hub().shape != Shape::Mirror && !class.hub().is_array(), "{class} has no plain instances");
        let address = self.allocate(class, class.hub().size as usize)?.address();
        // SAFETY: no safepoint has passed since the allocation.
        Ok(unsafe { self.handle_to_address(address) }.expect("an allocation is not null"))
    }

    /// An array of the array class `class`. Throws `NegativeArraySizeException` for a negative length.
    pub fn new_array(&mut self, class: &Class, length: i32) -> Result<Handle> {
        let hub = class.hub();
        assert!(hub.is_array(), "{class} is no array class");
        let Ok(count) = usize::try_from(length) else {
            return Err(self.throw_new(names::NEGATIVE_ARRAY_SIZE, length));
        };
        if count > MAX_ARRAY_LENGTH {
            return Err(self.throw_exhausted("Requested array size exceeds VM limit"));
        }
        let address = self.new_group(class, length, hub.array_size(count))?.address();
        // SAFETY: no safepoint has passed since the allocation.
        Ok(unsafe { self.handle_to_address(address) }.expect("an allocation is not null"))
    }

    /// Nested arrays, as `multianewarray` makes them. `class` has at least as many dimensions as there are lengths.
    pub fn new_multi_array(&mut self, class: &Class, lengths: &[i32]) -> Result<Handle> {
        if let Some(&negative) = lengths.iter().find(|&&length| length < 0) {
            return Err(self.throw_new(names::NEGATIVE_ARRAY_SIZE, negative));
        }
        let array = self.new_array(class, lengths[0])?;
        if lengths.len() > 1 {
            let component = class.component().expect("an array has a component");
            for index in 0..lengths[0] as usize {
                self.scope(|thread| {
                    let row = thread.new_multi_array(component, &lengths[1..])?;
                    array.get(thread).set_element(index, Some(row.get(thread)));
                    Ok(())
                })?;
            }
        }
        Ok(array)
    }

    /// A primitive array with these elements.
    pub fn new_array_from<T: Primitive>(&mut self, values: &[T]) -> Result<Handle> {
        let length = i32::try_from(values.len()).unwrap_or(i32::MAX);
        let array = self.new_array(vm().classes.primitive_array(T::KIND), length)?;
        array.get(self).write_elements(0, values);
        Ok(array)
    }

    /// A `byte[]` with these bytes.
    pub fn new_byte_array(&mut self, bytes: &[u8]) -> Result<Handle> {
        // SAFETY: `u8` and `i8` have one size, and every bit pattern is valid for both.
        self.new_array_from(unsafe { std::slice::from_raw_parts(bytes.as_ptr().cast::<i8>(), bytes.len()) })
    }

    /// An array of `component` with an element made by `make` for each item. The handles that `make` takes are released.
    pub fn new_reference_array<T>(
        &mut self,
        component: &Class,
        items: impl IntoIterator<Item = T, IntoIter: ExactSizeIterator>,
        mut make: impl FnMut(&mut Thread, T) -> Result<Option<Handle>>,
    ) -> Result<Handle> {
        let items = items.into_iter();
        let class = component.array_class(self)?;
        let array = self.new_array(class, i32::try_from(items.len()).unwrap_or(i32::MAX))?;
        for (index, item) in items.enumerate() {
            self.scope(|thread| {
                let element = make(thread, item)?.map(|element| element.get(thread));
                debug_assert!(element.is_none_or(|element| element.is_instance_of(component)));
                array.get(thread).set_element(index, element);
                Ok(())
            })?;
        }
        Ok(array)
    }

    /// A shallow copy, whether or not the class is `Cloneable`.
    pub fn clone_object(&mut self, original: Handle) -> Result<Handle> {
        let class = &original.get(self).class().keep();
        if let Some(length) = original.get(self).array_length() {
            let copy = self.new_array(class, length as i32)?;
            self.copy_elements(original, 0, copy, 0, length as i32).expect("the arrays are alike");
            return Ok(copy);
        }
        let copy = self.new_instance(class)?;
        // A new object needs no barrier.
        copy.get(self).copy_contents_from(original.get(self));
        if class.hub().shape == Shape::Instance && !class.has_finalizer() {
            class.hub().has_been_cloned_plainly.store(true, Relaxed);
        } else {
            self.register_for_finalization(copy)?;
        }
        Ok(copy)
    }
}

/// `Kernel::CloneInstance`.
///
/// # Safety
/// The thread must be running, and the address must be an object's.
pub(super) unsafe extern "C" fn clone_instance_kernel(original: usize) -> usize {
    // SAFETY: the caller's contract, and nothing here reaches a safepoint.
    let original = unsafe { Obj::from_address(original) }.expect("a receiver is not null");
    let is_plain = original.hub().has_been_cloned_plainly.load(Relaxed);
    // SAFETY: likewise.
    let copy = is_plain.then(|| unsafe { instance_in_buffer(original.hub()) }).flatten();
    // A new object needs no barrier.
    Obj::address_or_null(copy.inspect(|copy| copy.copy_contents_from(original)))
}

/// `Kernel::AllocateInstance`.
///
/// # Safety
/// The thread must be running, and the offset must be a hub's.
pub(super) unsafe extern "C" fn allocate_instance_kernel(hub: u32) -> usize {
    // SAFETY: the caller's contract.
    let hub = unsafe { Hub::at(hub) };
    let is_plain = hub.shape == Shape::Instance && hub.class().is_initialized() && !hub.class().is_abstract();
    // SAFETY: likewise, and nothing here reaches a safepoint.
    Obj::address_or_null(is_plain.then(|| unsafe { instance_in_buffer(hub) }).flatten())
}

/// A new instance, if the current thread's buffer has room for it.
///
/// # Safety
/// The thread must be running, and reach no safepoint while the result is in use.
#[inline]
unsafe fn instance_in_buffer<'t>(hub: &Hub) -> Option<Obj<'t>> {
    let size = (hub.slack() == 0).then(|| encoding().align(hub.size as usize))?;
    // SAFETY: a running thread may take from its own buffer, and that memory is a new object's.
    let object = unsafe { Obj::from_address(Thread::peek_current(|thread| thread.shared().mutator.bump(size))??) }?;
    object.header().store(header::initial(hub.offset()), Release);
    Some(object)
}

impl Obj<'_> {
    /// Completes an object that has just been allocated, if it is an array.
    fn with_length(self, length: i32) -> Self {
        if self.hub().is_array() {
            // SAFETY: an array has its length here, and no one else has seen this one.
            unsafe { self.store(object::ARRAY_LENGTH as usize, length, super::Access::Plain) };
        }
        self
    }

    /// Stores the low bits of a number, or the reference with this address.
    ///
    /// # Safety
    /// The object must be new, with no safepoint since, and have such a field or element at `offset`.
    pub(crate) unsafe fn initialize(self, offset: u32, storage: Storage, bits: u64) {
        let bits = if storage == Storage::Compressed { encoding().compress(bits as usize).into() } else { bits };
        let bytes = bits.to_le_bytes();
        // SAFETY: the caller's contract. A new object needs no barrier.
        unsafe {
            bytes
                .as_ptr()
                .copy_to_nonoverlapping((self.address() + offset as usize) as *mut u8, storage.size() as usize)
        };
    }
}
