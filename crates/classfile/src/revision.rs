//! Comparing a class file with a revision that is to take its place in a running program.

use crate::{AccessFlags, Body, ClassFile, Constant, Indices, Instruction, MethodInfo, Name};
use std::collections::HashMap;

/// How many constants one comparison may visit. Dynamic constants can name each other in a cycle.
const MAX_VISITED_CONSTANTS: u32 = 256;

/// What a revision changes and may not.
#[derive(Copy, Clone, Debug, PartialEq, Eq)]
pub enum ForbiddenChange {
    Name,
    Supertypes,
    ClassModifiers,
    /// The nest, the record components or the permitted subclasses.
    Attribute,
    Fields,
    AddedMethod,
    DeletedMethod,
    MethodModifiers,
}

impl<'a> ClassFile<'a> {
    /// Checks that `revision` has the same shape, and returns where each of this file's methods is in it.
    pub fn match_revision(&self, revision: &Self) -> Result<Vec<usize>, ForbiddenChange> {
        let require = |holds: bool, change| if holds { Ok(()) } else { Err(change) };
        require(self.name == revision.name, ForbiddenChange::Name)?;
        let has_same_supertypes = self.super_class == revision.super_class && self.interfaces == revision.interfaces;
        require(has_same_supertypes, ForbiddenChange::Supertypes)?;
        let has_same_modifiers = (self.access, self.knows_values) == (revision.access, revision.knows_values);
        require(has_same_modifiers, ForbiddenChange::ClassModifiers)?;
        let attributes = |file: &Self| {
            let components = file.record_components.as_ref().map(|components| {
                components.iter().map(|component| (component.name, component.descriptor)).collect::<Vec<_>>()
            });
            let host = file.nest_host.map(|index| file.pool.class_name(index));
            let permitted = file.permitted_subclasses.map(|indices| file.sorted_names(indices));
            (host, file.sorted_names(file.nest_members), permitted, components)
        };
        require(attributes(self) == attributes(revision), ForbiddenChange::Attribute)?;
        let fields = |file: &Self| file.fields.iter().map(|it| (it.name, it.descriptor, it.access)).collect::<Vec<_>>();
        require(fields(self) == fields(revision), ForbiddenChange::Fields)?;

        let signature = |method: &MethodInfo<'a>| (method.name, method.descriptor);
        let places: HashMap<_, _> = revision.methods.iter().map(signature).zip(0..).collect();
        let places: Vec<usize> = self.methods.iter().filter_map(|it| places.get(&signature(it)).copied()).collect();
        require(places.len() == revision.methods.len(), ForbiddenChange::AddedMethod)?;
        require(places.len() == self.methods.len(), ForbiddenChange::DeletedMethod)?;
        let keeps_modifiers = |(old, &place): (&MethodInfo<'_>, &usize)| {
            old.access - AccessFlags::NATIVE == revision.methods[place].access - AccessFlags::NATIVE
        };
        require(self.methods.iter().zip(&places).all(keeps_modifiers), ForbiddenChange::MethodModifiers)?;
        Ok(places)
    }

    fn sorted_names(&self, classes: Indices<'_>) -> Vec<&'a [u8]> {
        let mut names: Vec<_> =
            classes.iter().filter_map(|index| self.pool.class_name(index)).map(|Name(name)| name).collect();
        names.sort_unstable();
        names
    }

    /// Whether this file's method `own` and the method `revised` of `revision` differ in nothing that running them or a
    /// stack trace can show. A doubt counts as a difference.
    pub fn has_same_code(&self, own: &MethodInfo<'_>, revision: &Self, revised: &MethodInfo<'_>) -> bool {
        let line = |method: &MethodInfo<'_>, bci| method.code.as_ref()?.line_at(bci);
        (own.code.is_none() || self.source_file == revision.source_file)
            && self.has_same_instructions(own, revision, revised, |old, new| line(own, old) == line(revised, new))
    }

    /// Whether the method does the same in the revision. `is_same_place` is shown both bytecode indices of each instruction.
    pub fn has_same_instructions(
        &self,
        own: &MethodInfo<'_>,
        revision: &Self,
        revised: &MethodInfo<'_>,
        is_same_place: impl Fn(u16, u16) -> bool,
    ) -> bool {
        if own.code.is_none() || revised.code.is_none() {
            return own.code.is_none() && revised.code.is_none();
        }
        if self.version != revision.version {
            return false;
        }
        let (Ok(old), Ok(new)) = (Body::decode(own, &self.pool), Body::decode(revised, &revision.pool)) else {
            return false;
        };
        let is_same_constant = |own: Option<u16>, revised: Option<u16>| match (own, revised) {
            (Some(own), Some(revised)) => {
                Comparison { old: self, new: revision, fuel: MAX_VISITED_CONSTANTS }.is_same(own, revised)
            }
            _ => own == revised,
        };
        let is_same_instruction = |at| {
            let (mut own, mut revised) = (old[at], new[at]);
            is_same_constant(take_constant(&mut own), take_constant(&mut revised))
                && match (own, revised) {
                    (Instruction::Float(own), Instruction::Float(revised)) => own.to_bits() == revised.to_bits(),
                    _ => own == revised,
                }
                && is_same_place(old.bci(at), new.bci(at))
        };
        (old.instructions.len(), old.handlers.len()) == (new.instructions.len(), new.handlers.len())
            && (&old.switches, &old.wide_constants) == (&new.switches, &new.wide_constants)
            && old.positions().all(is_same_instruction)
            && old.handlers.iter().zip(&new.handlers).all(|(own, revised)| {
                (own.start, own.end, own.target) == (revised.start, revised.end, revised.target)
                    && is_same_constant(own.catch_type, revised.catch_type)
            })
    }
}

/// Returns the pool index in an instruction, and leaves 0 in its place.
fn take_constant(instruction: &mut Instruction) -> Option<u16> {
    use Instruction::*;
    match instruction {
        Constant { index, .. }
        | GetField { index, .. }
        | PutField { index, .. }
        | GetStatic { index, .. }
        | PutStatic { index, .. }
        | Invoke { index, .. }
        | NewMultiArray { index, .. }
        | New(index)
        | NewReferenceArray(index)
        | CheckCast(index)
        | InstanceOf(index) => Some(std::mem::take(index)),
        _ => None,
    }
}

/// Compares constants of two files by what they mean.
struct Comparison<'f, 'a> {
    old: &'f ClassFile<'a>,
    new: &'f ClassFile<'a>,
    fuel: u32,
}

impl Comparison<'_, '_> {
    fn is_same(&mut self, old: u16, new: u16) -> bool {
        use Constant::*;
        let (Some(fuel), Some(old), Some(new)) =
            (self.fuel.checked_sub(1), self.old.pool.get(old), self.new.pool.get(new))
        else {
            return false;
        };
        self.fuel = fuel;
        match (old, new) {
            (Class(old), Class(new)) | (String(old), String(new)) | (MethodType(old), MethodType(new)) => {
                self.is_same(old, new)
            }
            (FieldRef { class: a, name_and_type: b }, FieldRef { class: c, name_and_type: d })
            | (MethodRef { class: a, name_and_type: b }, MethodRef { class: c, name_and_type: d })
            | (InterfaceMethodRef { class: a, name_and_type: b }, InterfaceMethodRef { class: c, name_and_type: d })
            | (NameAndType { name: a, descriptor: b }, NameAndType { name: c, descriptor: d }) => {
                self.is_same(a, c) && self.is_same(b, d)
            }
            (MethodHandle { kind: old_kind, reference: old }, MethodHandle { kind: new_kind, reference: new }) => {
                old_kind == new_kind && self.is_same(old, new)
            }
            (Dynamic { bootstrap: a, name_and_type: b }, Dynamic { bootstrap: c, name_and_type: d })
            | (InvokeDynamic { bootstrap: a, name_and_type: b }, InvokeDynamic { bootstrap: c, name_and_type: d }) => {
                self.is_same(b, d) && self.is_same_bootstrap(a, c)
            }
            _ => old.is_same_literal(new),
        }
    }

    fn is_same_bootstrap(&mut self, old: u16, new: u16) -> bool {
        let (old, new) = (self.old.bootstrap_methods[usize::from(old)], self.new.bootstrap_methods[usize::from(new)]);
        self.is_same(old.method, new.method)
            && old.arguments.len() == new.arguments.len()
            && old.arguments.iter().zip(new.arguments.iter()).all(|(old, new)| self.is_same(old, new))
    }
}

impl Constant<'_> {
    /// Whether both are the same text, or the same number bit for bit.
    pub fn is_same_literal(self, other: Self) -> bool {
        match (self, other) {
            (Self::Float(own), Self::Float(other)) => own.to_bits() == other.to_bits(),
            (Self::Double(own), Self::Double(other)) => own.to_bits() == other.to_bits(),
            (Self::Utf8(_) | Self::Integer(_) | Self::Long(_), _) => self == other,
            _ => false,
        }
    }
}
