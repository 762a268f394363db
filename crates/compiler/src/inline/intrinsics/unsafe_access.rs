//! The accesses and fences of `Unsafe`. One that can be seen to go to a field is an access to that field. The others
//! stay in place and in order, and a store may change any memory that the base can have.

use super::{Candidate, Expansion};
use crate::edit::Join;
use crate::interface::FieldInfo;
use crate::ir::{Access, Alias, AtomicOp, Condition, Fence, NodeId, Op, Repr, Storage};
use crate::types::{Objects, Type};
use longship_abi::object;
use longship_classfile::Kind;
use std::rc::Rc;

#[derive(Copy, Clone)]
pub(super) enum Operation {
    Fence(Fence),
    Get {
        kind: Kind,
        acquires: bool,
    },
    /// With the fences before and after the store.
    Put(Kind, [Option<Fence>; 2]),
    Atomic(Kind, AtomicOp),
    CompareAndSet(Kind),
}

impl Operation {
    fn kind(self) -> Option<Kind> {
        match self {
            Self::Get { kind, .. } | Self::Put(kind, _) | Self::Atomic(kind, _) | Self::CompareAndSet(kind) => {
                Some(kind)
            }
            Self::Fence(_) => None,
        }
    }
}

/// The kind that a method accesses, if it takes a base, an offset and so many values.
fn accessed_kind(candidate: &Candidate, values: usize) -> Option<Kind> {
    let [_receiver, base, offset, rest @ ..] = &candidate.method.parameters[..] else { return None };
    if base.kind != Kind::Reference || offset.kind != Kind::Long || rest.len() != values {
        return None;
    }
    Some(rest.first().unwrap_or(&candidate.method.result).kind)
}

/// As [`accessed_kind`], unless inlining may yet show that the place is a flat field.
fn plain_kind(candidate: &Candidate, values: usize) -> Option<Kind> {
    let kind = accessed_kind(candidate, values)?;
    (kind != Kind::Reference || !(candidate.editor.has_values && candidate.awaits_inlining(2))).then_some(kind)
}

pub(super) fn get(candidate: &Candidate, acquires: bool) -> Option<super::Kind> {
    Some(Operation::Get { kind: plain_kind(candidate, 0)?, acquires }.into())
}

pub(super) fn put(candidate: &Candidate, fences: [Option<Fence>; 2]) -> Option<super::Kind> {
    Some(Operation::Put(plain_kind(candidate, 1)?, fences).into())
}

/// The library builds the atomic updates of other kinds from these.
pub(super) fn atomic_kind(candidate: &Candidate, values: usize) -> Option<Kind> {
    plain_kind(candidate, values).filter(|kind| matches!(kind, Kind::Int | Kind::Long | Kind::Reference))
}

impl Expansion<'_, '_, '_> {
    pub(super) fn unsafe_access(&mut self, operation: Operation) -> Option<()> {
        if self.builder.has_values && operation.kind() == Some(Kind::Reference) {
            self.access_any_value_place(operation)?;
        }
        if let Operation::CompareAndSet(Kind::Reference)
        | Operation::Atomic(Kind::Reference, AtomicOp::CompareExchange) = operation
        {
            self.expect_identity_or_null(self.argument(3))?;
        }
        let result = match operation {
            Operation::Fence(fence) => {
                self.builder.fence(fence);
                None
            }
            Operation::Get { kind, acquires } => {
                let (access, operands) = self.raw_access(kind);
                let ty = if kind == Kind::Boolean { Type::range(0, u8::MAX.into()) } else { Type::of_kind(kind) };
                let value = match access.alias {
                    Alias::Field(number) if !acquires => {
                        let declared = Type::declared(self.builder.vm, self.builder.field(number).declared);
                        self.builder.load(access, &operands, declared, true)
                    }
                    _ => self.builder.fixed_load(access, &operands, ty),
                };
                if acquires {
                    self.builder.fence(Fence::Acquire);
                }
                let zero = self.builder.int(0);
                Some(if kind == Kind::Boolean { self.truth(Condition::NotEqual, value, zero) } else { value })
            }
            Operation::Put(kind, [before, after]) => {
                let (access, operands) = self.raw_access(kind);
                before.inspect(|&fence| self.builder.fence(fence));
                self.builder.store(access, &operands);
                after.inspect(|&fence| self.builder.fence(fence));
                None
            }
            Operation::Atomic(kind, op) => Some(self.atomic(kind, op)),
            Operation::CompareAndSet(kind) => {
                let found = self.atomic(kind, AtomicOp::CompareExchange);
                Some(self.truth(Condition::Equal, found, self.argument(3)))
            }
        };
        self.give(result)
    }

    /// Only then is `==` a comparison of addresses.
    fn expect_identity_or_null(&mut self, reference: NodeId) -> Option<()> {
        if !self.builder.may_be_value(reference) {
            return Some(());
        }
        let (mut join, is_not_null) = (Join::default(), self.builder.is_not_null(reference));
        if self.builder.require(is_not_null, 0.5, &mut join, None).is_some() {
            let object = self.builder.cast(reference, Type::non_null(Objects::ANY));
            let has_identity = self.builder.has_identity(object);
            self.expect(has_identity).inspect(|()| join.add(self.builder.place, None));
        }
        self.builder.merge(join).map(drop)
    }

    /// The access and its operands, from the arguments: the `Unsafe`, a base, an offset and any values.
    fn raw_access(&mut self, kind: Kind) -> (Access, Vec<NodeId>) {
        let (base, offset, values) = (self.argument(1), self.argument(2), &self.call.arguments[3..]);
        if let Some(field) = self.field_at(base, offset).filter(|field| field.declared.kind == kind) {
            return (self.builder.field_access(&field), [&[base], values].concat());
        }
        let (access, address) = self.raw_address(kind, base, offset);
        (access, [&address[..1], values, &address[1..]].concat())
    }

    /// The access to what is not known to be a field, with its base and any index.
    pub(super) fn raw_address(&self, kind: Kind, base: NodeId, offset: NodeId) -> (Access, Vec<NodeId>) {
        let at = |alias| Access::at(Storage::of(kind), alias, 0);
        if self.builder.is_null(base) && kind != Kind::Reference {
            return (at(Alias::OffHeap), vec![offset]);
        }
        // With a null base the offset is an address, and then no memory of the heap changes.
        let class = self.builder.ty(base).objects().and_then(|objects| objects.class);
        let component = class.and_then(|class| self.builder.vm.class(class).component);
        let alias = component.map_or(Alias::Any, |component| Access::element(component.kind).alias);
        (at(alias).indexed(0), vec![base, offset])
    }

    pub(super) fn field_at(&self, base: NodeId, offset: NodeId) -> Option<Rc<FieldInfo>> {
        let (vm, objects) = (self.builder.vm, self.builder.ty(base).objects()?);
        let offset = self.builder.integer_constant(offset)?.try_into().ok().filter(|&it| it < object::VALUE_FIELD)?;
        let holder = objects.constant.and_then(|mirror| vm.mirrored_class(mirror));
        let field = holder.and_then(|class| vm.field_at_offset(class, true, offset));
        field
            .or_else(|| vm.field_at_offset(objects.class?, false, offset))
            .filter(|_| !self.builder.ty(base).may_be_null())
    }

    fn atomic(&mut self, kind: Kind, op: AtomicOp) -> NodeId {
        let (access, operands) = self.raw_access(kind);
        self.builder.append(Op::Atomic(op, access), Repr::of(kind), &operands, None)
    }

    pub(super) fn truth(&mut self, condition: Condition, left: NodeId, right: NodeId) -> NodeId {
        let results = [self.builder.int(1), self.builder.int(0)];
        self.builder.select(condition, [left, right], results)
    }
}
