//! A graph of objects of the JDK's classes, in a form from which a later run makes it again.
//!
//! Objects are numbered from 1: first the *anchors*, which a later run has by itself in some static field, and then the copies. Tables
//! in the graph may be laid out by identity hashes, so each object gets its hash back.

use super::{Access, Obj};
use crate::class::Shape;
use crate::lang::known::STRING;
use crate::{Class, Field, Handle, Result, Thread, vm};
use longship_abi::{REFERENCE_SIZE, header};
use longship_classfile::{AccessFlags, Kind, Name};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use std::borrow::Cow;
use std::ops::Range;

#[derive(Default, Serialize, Deserialize)]
pub struct Archive<'a> {
    #[serde(borrow)]
    classes: Vec<&'a [u8]>,
    anchors: Vec<Anchor>,
    copies: Vec<Blank>,
    /// The bytes of the copies, one after the other, with null for each reference.
    #[serde(borrow, serialize_with = "crate::startup_cache::as_bytes")]
    contents: Cow<'a, [u8]>,
    /// The numbers of the objects that those refer to, or 0.
    references: Vec<u32>,
    roots: Vec<u32>,
}

#[derive(Serialize, Deserialize)]
struct Anchor {
    class: usize,
    field: usize,
    hash: u32,
}

#[derive(Serialize, Deserialize)]
struct Blank {
    class: u32,
    length: u32,
    hash: u32,
    is_interned: bool,
}

/// What may go into an archive.
pub trait Packing {
    fn admits(&self, class: &Class) -> bool;
    /// Whether a field is null or 0 in the copy.
    fn leaves_out(&self, field: &Field) -> bool;
    /// Whether the class's initializer takes its constants from the archive. Those of other classes are anchors.
    fn adopts_copies(&self, class: &Class) -> bool;
}

/// The offsets of the bytes after the header and the length.
fn contents_of(object: Obj<'_>) -> Range<usize> {
    let hub = object.hub();
    (if hub.is_array() { hub.size } else { header::SIZE }) as usize..object.size_by(hub)
}

fn for_each_reference(object: Obj<'_>, visit: impl FnMut(usize)) {
    match object.hub().shape {
        Shape::ReferenceArray => {
            (0..object.length()).map(|index| object.hub().size as usize + index * REFERENCE_SIZE).for_each(visit)
        }
        Shape::Instance => object.class().reference_offsets().iter().map(|&offset| offset as usize).for_each(visit),
        _ => {}
    }
}

struct Packer<'t> {
    thread: &'t Thread,
    packing: &'t dyn Packing,
    /// By the address of their value.
    constants: FxHashMap<usize, &'t Field>,
    class_indices: FxHashMap<Name<'t>, usize>,
    archive: Archive<'t>,
}

impl<'t> Packer<'t> {
    fn new(thread: &'t Thread, packing: &'t dyn Packing) -> Self {
        let classes = vm().classes.boot_loader().defined_classes();
        // Several fields may have one value. The class that was loaded first is the likeliest to be initialized anyway.
        let fields = classes
            .into_iter()
            .rev()
            .filter(|it| it.is_initialized() && !packing.adopts_copies(it))
            .flat_map(Class::fields);
        let is_constant = |field: &&Field| field.access().contains(AccessFlags::FINAL) || field.is_stable();
        let constants = fields.filter(|it| it.is_static() && it.kind() == Kind::Reference).filter(is_constant);
        let with_value = |field: &'t Field| {
            let value = field.read(thread, field.class().mirror(thread)).reference()?.get(thread);
            (!STRING.has_instance(value)).then_some((value.address(), field))
        };
        let constants = constants.filter_map(with_value).collect();
        Self { thread, packing, constants, class_indices: FxHashMap::default(), archive: Archive::default() }
    }

    fn class_index(&mut self, class: &'t Class) -> usize {
        *self.class_indices.entry(class.name()).or_insert_with(|| {
            self.archive.classes.push(class.name().0);
            self.archive.classes.len() - 1
        })
    }

    fn left_out(&self, object: Obj<'t>) -> Vec<&'t Field> {
        let fields = object.class().ancestry().flat_map(Class::fields);
        fields.filter(|field| !field.is_static() && self.packing.leaves_out(field)).collect()
    }

    fn referents(&self, object: Obj<'t>) -> Vec<Option<Obj<'t>>> {
        let (left_out, mut referents) = (self.left_out(object), Vec::new());
        for_each_reference(object, |offset| {
            let is_kept = left_out.iter().all(|field| field.offset() as usize != offset);
            // SAFETY: the object has a reference there.
            referents.push(unsafe { object.load::<Option<Obj<'t>>>(offset, Access::Plain) }.filter(|_| is_kept));
        });
        referents
    }

    fn add_copy(&mut self, object: Obj<'t>) {
        let range = contents_of(object);
        // SAFETY: these bytes are the object's.
        let mut bytes: Vec<u8> =
            range.clone().map(|at| unsafe { object.load::<i8>(at, Access::Plain) } as u8).collect();
        let mut clear = |offset: usize, size| bytes[offset - range.start..][..size].fill(0);
        for_each_reference(object, |offset| clear(offset, REFERENCE_SIZE));
        for field in self.left_out(object) {
            clear(field.offset() as usize, 1 << longship_abi::storage_shift(field.kind()));
        }
        self.archive.contents.to_mut().extend(bytes);
        let blank = Blank {
            class: self.class_index(object.class()) as u32,
            length: object.array_length().unwrap_or(0) as u32,
            hash: object.assigned_hash(),
            is_interned: STRING.has_instance(object) && self.thread.is_interned(object),
        };
        self.archive.copies.push(blank);
    }

    fn pack(mut self, roots: &[Obj<'t>]) -> std::result::Result<Archive<'t>, String> {
        let (mut anchors, mut copies, mut numbers) = (Vec::new(), Vec::new(), FxHashMap::default());
        let mut pending = roots.to_vec();
        while let Some(object) = pending.pop() {
            if numbers.insert(object.address(), 0).is_some() {
                continue;
            }
            if let Some(&field) = self.constants.get(&object.address()) {
                anchors.push((object, field));
                continue;
            }
            let class = object.class();
            let is_plain =
                matches!(object.hub().shape, Shape::Instance | Shape::PrimitiveArray | Shape::ReferenceArray);
            if !is_plain || !class.loader().is_boot() || class.is_hidden() || !self.packing.admits(class) {
                return Err(format!("it has an object of {class}"));
            }
            let referents = self.referents(object);
            pending.extend(referents.iter().flatten());
            copies.push((object, referents));
        }
        // A string must have been interned before another copy is made to refer to it.
        copies.sort_by_key(|&(object, _)| !STRING.has_instance(object));
        let in_order = anchors.iter().map(|anchor| anchor.0).chain(copies.iter().map(|copy| copy.0));
        numbers.extend(in_order.map(Obj::address).zip(1..));
        for (object, field) in anchors {
            let (class, hash) = (self.class_index(field.class()), object.assigned_hash());
            let field = field.class().fields().element_offset(field).expect("a field is in its class");
            self.archive.anchors.push(Anchor { class, field, hash });
        }
        for (object, referents) in copies {
            self.add_copy(object);
            self.archive.references.extend(referents.iter().map(|it| it.map_or(0, |it| numbers[&it.address()])));
        }
        self.archive.roots = roots.iter().map(|root| numbers[&root.address()]).collect();
        Ok(self.archive)
    }
}

impl<'a> Archive<'a> {
    /// All that `roots` lead to, or why that cannot be. No other thread may be changing it.
    pub fn pack(thread: &'a Thread, roots: &[Obj<'a>], packing: &'a dyn Packing) -> std::result::Result<Self, String> {
        Packer::new(thread, packing).pack(roots)
    }

    /// Makes the objects, and returns the roots. Returns nothing if an anchor has got another identity hash than it had. The classes of
    /// the copies are left to be initialized; see [`Archive::initialize_classes`].
    ///
    /// # Safety
    /// The archive's classes must have the class files and the layouts that they had when it was packed.
    pub unsafe fn unpack(&self, thread: &mut Thread) -> Result<Option<Vec<Handle>>> {
        let load = |&name| vm().classes.boot_loader().load(thread, Name(name));
        let classes: Vec<_> = self.classes.iter().map(load).collect::<Result<_>>()?;
        let mut objects = Vec::with_capacity(self.anchors.len() + self.copies.len());
        for &Anchor { class, field, hash } in &self.anchors {
            let class = classes[class];
            class.initialize(thread)?;
            let value = class.fields()[field].read(thread, class.mirror(thread)).reference();
            let Some(value) = value.filter(|it| hash == 0 || it.get(thread).offer_hash(hash) == hash) else {
                return Ok(None);
            };
            objects.push(value);
        }
        let mut contents = &self.contents[..];
        for &Blank { class, length, hash, .. } in &self.copies {
            let class = classes[class as usize];
            let handle = if class.hub().is_array() {
                thread.new_array(class, length as i32)
            } else {
                thread.new_instance(class)
            }?;
            let object = handle.get(thread);
            let range = contents_of(object);
            let bytes = contents.split_off(..range.len()).expect("the layouts are as they were");
            // SAFETY: the object is new and has room for them, and by the caller's contract they are null where it has a reference.
            unsafe { bytes.as_ptr().copy_to_nonoverlapping((object.address() + range.start) as *mut u8, bytes.len()) };
            if hash != 0 {
                object.offer_hash(hash);
            }
            objects.push(handle);
        }
        let mut objects: Vec<_> = objects.iter().map(|object| object.get(thread)).collect();
        let mut numbers = self.references.iter();
        for (index, blank) in (self.anchors.len()..).zip(&self.copies) {
            let object = objects[index];
            for_each_reference(object, |offset| {
                if let Some(referent) = numbers.next().expect("the layouts are as they were").checked_sub(1) {
                    // SAFETY: the original had an object of the same class there.
                    unsafe { object.store(offset, Some(objects[referent as usize]), Access::Plain) };
                }
            });
            if blank.is_interned {
                objects[index] = thread.interned(object);
            }
        }
        Ok(Some(self.roots.iter().map(|&number| thread.handle(objects[number as usize - 1])).collect()))
    }

    /// A class that has instances has been initialized.
    pub fn initialize_classes(&self, thread: &mut Thread) -> Result<()> {
        let instantiable = self.classes.iter().filter(|name| !name.starts_with(b"["));
        instantiable
            .into_iter()
            .try_for_each(|&name| vm().classes.boot_loader().load(thread, Name(name))?.initialize(thread))
    }
}
