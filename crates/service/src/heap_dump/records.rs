//! The classes, stacks, roots and objects of a stopped world, as HPROF's records.

use super::output::{BLOCK, Output};
use longship_classfile::Kind;
use longship_jdk::natives::reflection::mirror::PROTECTION_DOMAIN;
use longship_jdk::threads::{PlatformThread, ThreadFacts};
use longship_vm::lang::known::{CLASS, THREAD};
use longship_vm::{Class, Datum, FieldReader, GlobalRoot, Instance, JavaFrame, Obj, StoppedWorld, Thread, vm};
use rustc_hash::FxHashMap;
use std::io;

mod tag {
    pub const TEXT: u8 = 0x01;
    pub const LOAD_CLASS: u8 = 0x02;
    pub const FRAME: u8 = 0x04;
    pub const TRACE: u8 = 0x05;

    pub const ROOT_JNI_GLOBAL: u8 = 0x01;
    pub const ROOT_JNI_LOCAL: u8 = 0x02;
    pub const ROOT_FRAME: u8 = 0x03;
    pub const ROOT_CLASS: u8 = 0x05;
    pub const ROOT_MONITOR: u8 = 0x07;
    pub const ROOT_THREAD: u8 = 0x08;
    pub const ROOT_UNKNOWN: u8 = 0xFF;
    pub const CLASS: u8 = 0x20;
    pub const INSTANCE: u8 = 0x21;
    pub const OBJECT_ARRAY: u8 = 0x22;
    pub const PRIMITIVE_ARRAY: u8 = 0x23;
}

const ID: usize = size_of::<usize>();

/// Every object names the trace of its allocation, and this one is empty. A thread's has the thread's serial number.
const NO_TRACE: u32 = 1;

/// A type's code and size.
fn basic_type(kind: Kind) -> (u8, usize) {
    match kind {
        Kind::Boolean => (4, 1),
        Kind::Char => (5, 2),
        Kind::Float => (6, 4),
        Kind::Double => (7, 8),
        Kind::Byte => (8, 1),
        Kind::Short => (9, 2),
        Kind::Int => (10, 4),
        Kind::Long => (11, 8),
        _ => (2, ID),
    }
}

fn id_of(object: Option<Obj<'_>>) -> usize {
    object.map_or(0, Obj::address)
}

enum Shape<'w> {
    /// With the size of the fields in the file.
    Instance(FieldReader<'w>, u32),
    Objects,
    Primitives(Kind),
}

struct Layout<'w> {
    id: usize,
    serial: u32,
    shape: Shape<'w>,
    /// A mirror or a thread may be more than an instance.
    is_special: bool,
}

/// Writes values. A flat one gets an id, and follows its holder as an instance.
struct Values<'o, 'w> {
    out: &'o mut Output,
    flat: Vec<Instance<'w>>,
}

impl<'w> Values<'_, 'w> {
    #[inline]
    fn write(&mut self, datum: Datum<'w>) {
        match datum {
            Datum::Reference(object) => self.out.id(id_of(object)),
            Datum::Primitive(kind, bits) => match basic_type(kind).1 {
                1 => self.out.u8(bits as u8),
                2 => self.out.u16(bits as u16),
                4 => self.out.u32(bits as u32),
                _ => self.out.id(bits as usize),
            },
            Datum::Flat(value) => {
                self.flat.push(value);
                self.out.id(value.id)
            }
        };
    }
}

pub(super) struct Dump<'o, 'w> {
    thread: &'w Thread,
    world: &'w StoppedWorld,
    values: Values<'o, 'w>,
    layouts: FxHashMap<*const Class, Layout<'w>>,
    texts: FxHashMap<&'w [u8], usize>,
    /// By the method's address and the line.
    frames: FxHashMap<(usize, i32), usize>,
    last_thread: u32,
}

impl<'o, 'w> Dump<'o, 'w> {
    pub fn write(thread: &'w Thread, world: &'w StoppedWorld, out: &'o mut Output) -> io::Result<()> {
        out.bytes.extend(b"JAVA PROFILE 1.0.2\0");
        out.u32(ID as u32).id(longship_vm::clock::current_time_millis() as usize);
        out.record(tag::TRACE, 12).u32(NO_TRACE).u32(0).u32(0);
        let (layouts, texts, frames) = Default::default();
        let values = Values { out, flat: Vec::new() };
        let mut dump = Self { thread, world, values, layouts, texts, frames, last_thread: NO_TRACE };

        let elements = vm().classes.all(thread).into_iter().chain(vm().classes.primitives().map(|it| -> &Class { it }));
        let elements = elements.filter(|class| class.component().is_none());
        let classes = elements.flat_map(|class| std::iter::successors(Some(class), |it| it.existing_array_class()));
        let classes: Vec<_> = classes.filter(|class| class.primitive_kind().is_none()).collect();
        let classes: Vec<_> = classes.into_iter().filter(|class| dump.declare(class)).collect();
        classes.into_iter().for_each(|class| dump.class(class));
        dump.flat_values();
        PlatformThread::all(thread).iter().for_each(|it| dump.stack(it.object.get(thread)));
        dump.global_roots();
        world.for_each_object(|object| dump.object(object))
    }

    fn text(&mut self, text: &'w [u8]) -> usize {
        let next = self.texts.len() + 1;
        *self.texts.entry(text).or_insert_with(|| {
            self.values.out.record(tag::TEXT, ID + text.len()).id(next).bytes.extend(text);
            next
        })
    }

    /// Returns whether the class is new.
    fn declare(&mut self, class: &'w Class) -> bool {
        if self.layouts.contains_key(&std::ptr::from_ref(class)) {
            return false;
        }
        let fields = || class.ancestry().flat_map(Class::declared_fields).filter(|field| !field.is_static());
        let shape = match class.component() {
            Some(component) => component.primitive_kind().map_or(Shape::Objects, Shape::Primitives),
            None => {
                let size = fields().map(|field| basic_type(field.kind()).1 as u32).sum();
                Shape::Instance(FieldReader::new(class, fields()), size)
            }
        };
        let (id, serial) = (class.mirror(self.thread).address(), self.layouts.len() as u32 + 1);
        let is_special = class == CLASS.loaded() || class.is_subtype_of(THREAD.loaded());
        self.layouts.insert(class, Layout { id, serial, shape, is_special });
        class.declared_fields().for_each(|field| _ = self.text(field.name().0));
        let name = self.text(class.name().0);
        self.values.out.record(tag::LOAD_CLASS, 2 * ID + 8).u32(serial).id(id).u32(NO_TRACE).id(name);
        true
    }

    fn class(&mut self, class: &'w Class) {
        let (thread, mirror) = (self.thread, class.mirror(self.thread));
        let size = match self.layouts[&std::ptr::from_ref(class)].shape {
            Shape::Instance(_, size) => size,
            Shape::Objects | Shape::Primitives(_) => 0,
        };
        let superclass = class.superclass().filter(|_| !class.is_interface()).map(|it| it.mirror(thread));
        let (statics, fields): (Vec<_>, Vec<_>) = class.declared_fields().partition(|field| field.is_static());
        let out = self.values.out.entry(tag::CLASS).id(mirror.address()).u32(NO_TRACE).id(id_of(superclass));
        let (signers, reserved, constants) = (0, 0, 0);
        out.id(id_of(class.loader().object(thread))).id(signers).id(id_of(PROTECTION_DOMAIN.get(mirror)));
        out.id(reserved).id(reserved).u32(size).u16(constants).u16(statics.len() as u16);
        for field in statics {
            self.values.out.id(self.texts[field.name().0]).u8(basic_type(field.kind()).0);
            self.values.write(mirror.datum_of(field));
        }
        self.values.out.u16(fields.len() as u16);
        for field in fields {
            self.values.out.id(self.texts[field.name().0]).u8(basic_type(field.kind()).0);
        }
    }

    fn frame(&mut self, frame: JavaFrame<'w>) -> usize {
        const NATIVE: i32 = -3;
        const UNKNOWN: i32 = -1;
        let method = frame.method;
        let line = if method.is_native() { NATIVE } else { frame.location().line().map_or(UNKNOWN, i32::from) };
        let key = (std::ptr::from_ref(method).addr(), line);
        if let Some(&id) = self.frames.get(&key) {
            return id;
        }
        let file = method.class().file().and_then(|file| file.source_file).map_or(&b"Unknown Source"[..], |it| it.0);
        let [name, descriptor, file] = [method.name().0, method.info().descriptor.0, file].map(|it| self.text(it));
        let (id, class) = (self.frames.len() + 1, self.layouts[&std::ptr::from_ref(method.class())].serial);
        self.values
            .out
            .record(tag::FRAME, 4 * ID + 8)
            .id(id)
            .id(name)
            .id(descriptor)
            .id(file)
            .u32(class)
            .u32(line as u32);
        self.frames.insert(key, id);
        id
    }

    fn stack(&mut self, object: Obj<'w>) {
        let Some(debuggee) = ThreadFacts(object).debuggee(self.thread) else { return };
        let stack = self.world.stack_of(self.thread, &debuggee);
        let frames: Vec<_> = stack.frames().map(|frame| self.frame(frame)).collect();
        self.last_thread += 1;
        let (out, serial) = (&mut *self.values.out, self.last_thread);
        out.record(tag::TRACE, 12 + ID * frames.len()).u32(serial).u32(serial).u32(frames.len() as u32);
        frames.into_iter().for_each(|frame| _ = out.id(frame));
        out.entry(tag::ROOT_THREAD).id(object.address()).u32(serial).u32(serial);
        for (target, depth, _) in stack.references() {
            out.entry(tag::ROOT_FRAME).id(target.address()).u32(serial).u32(depth as u32);
        }
        let youngest = if stack.frames().len() > 0 { 0 } else { u32::MAX };
        for target in stack.handles() {
            out.entry(tag::ROOT_JNI_LOCAL).id(target.address()).u32(serial).u32(youngest);
        }
    }

    fn global_roots(&mut self) {
        for (object, kind) in self.world.global_roots() {
            let (out, id) = (&mut *self.values.out, object.address());
            match kind {
                GlobalRoot::Class if Class::of_mirror(object).file().is_some() => out.entry(tag::ROOT_CLASS).id(id),
                GlobalRoot::Reference => out.entry(tag::ROOT_JNI_GLOBAL).id(id).id(id),
                GlobalRoot::Monitor => out.entry(tag::ROOT_MONITOR).id(id),
                GlobalRoot::Class | GlobalRoot::Constant => out.entry(tag::ROOT_UNKNOWN).id(id),
            };
        }
    }

    #[inline]
    fn instance(values: &mut Values<'o, 'w>, layout: &Layout<'w>, instance: Instance<'w>) {
        if let Shape::Instance(reader, size) = &layout.shape {
            values.out.entry(tag::INSTANCE).id(instance.id).u32(NO_TRACE).id(layout.id).u32(*size);
            reader.read(instance).for_each(|datum| values.write(datum));
        }
    }

    #[inline]
    fn flat_values(&mut self) {
        while let Some(value) = self.values.flat.pop() {
            Self::instance(&mut self.values, &self.layouts[&std::ptr::from_ref(value.class)], value);
        }
    }

    /// Begins an array, of which `rest` bytes come between the length and the elements. Returns how many elements there is room for,
    /// as a segment's length has 32 bits.
    #[inline]
    fn begin_array(out: &mut Output, tag: u8, array: Obj<'_>, rest: usize, element_size: usize) -> usize {
        let head = 1 + ID + 8 + rest;
        let count = array.length().min((u32::MAX as usize - head) / element_size);
        let length = head + count * element_size;
        if length < BLOCK {
            out.entry(tag)
        } else {
            out.long_entry(tag, length)
        };
        out.id(array.address()).u32(NO_TRACE).u32(count as u32);
        count
    }

    fn objects(&mut self, array: Obj<'w>, class_id: usize) {
        let count = Self::begin_array(self.values.out, tag::OBJECT_ARRAY, array, ID, ID);
        self.values.out.id(class_id);
        for (index, datum) in array.element_data().take(count).enumerate() {
            if index % (BLOCK / ID) == BLOCK / ID - 1 {
                self.values.out.ship_if_full();
            }
            self.values.write(datum);
            // An array may hold more flat values than there is memory to list, so they are read again below.
            self.values.flat.clear();
        }
        if array.class().is_flat_array() {
            for datum in array.element_data().take(count) {
                self.values.flat.extend(if let Datum::Flat(value) = datum { Some(value) } else { None });
                self.flat_values();
            }
        }
    }

    fn primitives(&mut self, array: Obj<'w>, kind: Kind) {
        fn append_swapped<const N: usize>(out: &mut Vec<u8>, elements: &[u8]) {
            let start = out.len();
            out.extend_from_slice(elements);
            out[start..].as_chunks_mut::<N>().0.iter_mut().for_each(|element| element.reverse());
        }
        let ((code, size), out) = (basic_type(kind), &mut *self.values.out);
        let count = Self::begin_array(out, tag::PRIMITIVE_ARRAY, array, 1, size);
        out.u8(code);
        for (index, part) in self.world.primitive_bytes(array)[..count * size].chunks(BLOCK).enumerate() {
            if index > 0 {
                out.ship_if_full();
            }
            match size {
                1 => out.bytes.extend_from_slice(part),
                2 => append_swapped::<2>(&mut out.bytes, part),
                4 => append_swapped::<4>(&mut out.bytes, part),
                _ => append_swapped::<8>(&mut out.bytes, part),
            }
        }
    }

    #[inline]
    fn object(&mut self, object: Obj<'w>) {
        let layout = &self.layouts[&std::ptr::from_ref(object.class())];
        match layout.shape {
            Shape::Objects => self.objects(object, layout.id),
            Shape::Primitives(kind) => self.primitives(object, kind),
            // Its class's entry stands for it.
            _ if layout.is_special
                && CLASS.has_instance(object)
                && Class::of_mirror(object).primitive_kind().is_none() => {}
            _ => {
                let is_virtual_thread =
                    layout.is_special && THREAD.has_instance(object) && ThreadFacts(object).is_virtual();
                Self::instance(&mut self.values, layout, object.into());
                self.flat_values();
                if is_virtual_thread {
                    self.stack(object);
                }
            }
        }
    }
}
