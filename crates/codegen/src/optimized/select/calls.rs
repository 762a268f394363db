//! Parameters, calls and allocation.

use super::{Selectable, Selection, class_of};
use crate::Width;
use crate::allocation_groups::Member;
use crate::arguments::{ArgumentPlace, ArgumentPlaces};
use crate::assembler::Register;
use crate::convention::{CallingConvention, result_field_places};
use crate::fast_paths::max_inline_length;
use crate::machine::{
    Address, Allocation, Call, Class, Common, Elements, Lock, OnException, Read, Room, Source, Value,
};
use longship_abi::{RuntimeCall, object, storage_shift, thread};
use longship_classfile::Kind;
use longship_compiler::interface::{ClassId, Dispatch, ExpectedCall, Kernel, Location, Metadata, Trap};
use longship_compiler::ir;
use longship_compiler::ir::{Linkage, NodeId, Op, Repr};

fn takes_float_register(repr: Repr) -> bool {
    class_of(repr).takes_float_register()
}

/// A register, or else the index of a stack slot.
fn next_place(places: &mut ArgumentPlaces<impl CallingConvention>, repr: Repr) -> Result<Location, u32> {
    match places.next(if takes_float_register(repr) { Kind::Double } else { Kind::Long }) {
        ArgumentPlace::Register(register) => Ok(Location::Register(register)),
        ArgumentPlace::FloatRegister(register) => Ok(Location::FloatRegister(register)),
        ArgumentPlace::Stack(slot) => Err(slot),
    }
}

impl<I: Selectable> Selection<'_, I> {
    pub fn receive_parameters(&mut self) {
        let mut places = ArgumentPlaces::<I::Convention>::default();
        let mut in_registers = Vec::new();
        for (&repr, &parameter) in self.scheduled.parameters.iter().zip(&self.parameters) {
            match (next_place(&mut places, repr), parameter) {
                (Ok(location), Some(value)) => in_registers.push((value, location)),
                (Err(slot), Some(result)) => self.pending.push(Common::StackParameter { result, slot }.into()),
                (_, None) => {}
            }
        }
        self.pending.insert(0, Common::Parameters(in_registers).into());
    }

    pub fn parameter(&mut self, node: NodeId, index: u32) {
        let (arrived, extension) = self.arriving_value(node);
        self.parameters[index as usize] = Some(arrived);
        self.pending.extend(extension.map(I::from));
    }

    /// The value in which a parameter or a call's result arrives, and the instruction that zero-extends it if needed.
    fn arriving_value(&mut self, node: NodeId) -> (Value, Option<Common>) {
        let result = self.result(node);
        if !self.needs_zero_extension[node.index()] {
            return (result, None);
        }
        let arrived = self.function.new_value(Class::Integer);
        (arrived, Some(Common::Move { read: Read::Unsigned(Width::W32), result, source: Source::Anywhere(arrived) }))
    }

    pub fn osr_value(&mut self, node: NodeId, slot: u32) {
        let buffer = *self.parameters[0].get_or_insert_with(|| self.function.new_value(Class::Integer));
        self.read_word(node, Address::based(buffer, slot as i32 * 8));
    }

    fn read_word(&mut self, node: NodeId, address: Address) {
        let (read, result) = (Read::Unsigned(self.width(node)), self.result(node));
        self.push(Common::Move { read, result, source: Source::Memory(address) });
    }

    /// Stores an argument in a 64-bit word. All of it is written, so a callee that loads all of it does not stall.
    fn write_word(&mut self, address: Address, node: NodeId) {
        let source = self.metadata(node).unwrap_or_else(|| self.register_or_immediate(node));
        self.push(Common::Store { width: Width::W64, address, source });
    }

    pub fn call(&mut self, node: NodeId, linkage: Linkage, on_exception: ir::OnException) {
        let (&cell, arguments) = self.graph.operands(node).split_first().expect("a call has a cell");
        let mut safepoint = self.safepoint(node);
        if let Linkage::Scalarized(method, dispatch) = linkage {
            safepoint.site.scalarized = Some((method, dispatch));
        }
        safepoint.site.call = Some(ExpectedCall {
            frequency: self.scheduled.blocks[self.block].frequency as f32,
            is_dispatched: self.graph.is_dispatched(node),
        });
        let mut places = ArgumentPlaces::<I::Convention>::default();
        let mut in_registers = Vec::new();
        for &argument in arguments {
            match next_place(&mut places, self.graph.repr(argument)) {
                Ok(location) => in_registers.push((argument, location)),
                Err(slot) => {
                    self.write_word(Address::based(Self::reserved(Register::StackPointer), slot as i32 * 8), argument)
                }
            }
        }
        self.function.stack_slots = self.function.stack_slots.max(places.stack_slots());
        let mut arguments = Vec::with_capacity(in_registers.len());
        for (argument, location) in in_registers {
            let value = self.value(argument);
            arguments.push((if safepoint.values.contains(&value) { self.copy(value) } else { value }, location));
        }

        let on_exception = match on_exception {
            ir::OnException::Unwind => OnException::Unwind,
            ir::OnException::Deoptimize => OnException::Deoptimize,
            ir::OnException::Catch => OnException::Catch(self.caught_exception()),
        };
        let (result, extension) = match on_exception {
            _ if self.values[node.index()].is_none() => (None, None),
            // Nothing can follow a terminator, so `zero_extended` has seen to it at each use.
            OnException::Catch(_) => (Some(self.result(node)), None),
            _ => {
                let (result, extension) = self.arriving_value(node);
                (Some(result), extension)
            }
        };
        let cell = self.register_or_metadata(cell);
        let is_interface = matches!(linkage, Linkage::Interface | Linkage::Scalarized(_, Dispatch::Interface));
        let result_fields = self.result_fields(node);
        self.push(Common::Call(Box::new(Call {
            cell,
            is_interface,
            arguments,
            result,
            result_fields,
            on_exception,
            safepoint,
        })));
        self.pending.extend(extension.map(I::from));
    }

    /// The call defines them all, used or not.
    fn result_fields(&mut self, call: NodeId) -> Vec<(Value, Location)> {
        let (graph, mut next_place) = (self.graph, result_field_places::<I::Convention>());
        let numbered =
            |&user: &NodeId| if let Op::ResultField(index) = graph.op(user) { Some((index, user)) } else { None };
        let mut fields: Vec<_> = graph.uses(call).iter().filter_map(numbered).collect();
        fields.sort_unstable();
        assert!(
            (0..).zip(&fields).all(|(index, field)| index == field.0),
            "a register follows from the fields before it"
        );
        fields
            .into_iter()
            .map(|(_, field)| (self.result(field), next_place(takes_float_register(graph.repr(field)))))
            .collect()
    }

    pub fn leave(&mut self, node: NodeId) {
        let (graph, mut next_place, mut fields) =
            (self.graph, result_field_places::<I::Convention>(), Vec::<(Value, Location)>::new());
        let result = graph.operands(node).first().map(|&result| self.value(result));
        for &field in graph.operands(node).iter().skip(1) {
            let value = self.value(field);
            let value = if fields.iter().any(|other| other.0 == value) { self.copy(value) } else { value };
            fields.push((value, next_place(takes_float_register(graph.repr(field)))));
        }
        self.push(Common::Return(result, fields));
    }

    fn caught_exception(&mut self) -> Value {
        let handler = &self.scheduled.blocks[self.scheduled.blocks[self.block].successors[1].index()];
        match handler.nodes.iter().find(|&&node| self.graph.op(node) == Op::CaughtException) {
            Some(&exception) => self.result(exception),
            None => self.function.new_value(class_of(Repr::Reference)),
        }
    }

    pub fn runtime_call(&mut self, node: NodeId, call: RuntimeCall) {
        for (&argument, offset) in self.graph.operands(node).iter().zip((thread::ARGUMENTS..).step_by(8)) {
            self.write_word(Self::thread_field(offset), argument);
        }
        let safepoint = (!call.is_leaf()).then(|| self.safepoint(node));
        self.push(Common::RuntimeCall { call, safepoint });
        if self.values[node.index()].is_some() {
            self.read_word(node, Self::thread_field(thread::RESULT));
        }
    }

    pub fn lock(&mut self, node: NodeId, call: RuntimeCall) {
        let object = self.value(self.graph.operands(node)[0]);
        let result = if self.values[node.index()].is_some() {
            self.result(node)
        } else {
            self.function.new_value(Class::Integer)
        };
        let scratch = self.function.new_value(Class::Integer);
        let safepoint = (call == RuntimeCall::MonitorEnter).then(|| self.safepoint(node));
        self.push(Common::Lock(Box::new(Lock { object, result, scratch, safepoint })));
    }

    pub fn kernel(&mut self, node: NodeId, kernel: Kernel) {
        let (mut places, mut arguments) = (ArgumentPlaces::<I::Convention>::default(), Vec::<(Value, Location)>::new());
        for &argument in self.graph.operands(node) {
            let location = match next_place(&mut places, self.graph.repr(argument)) {
                Ok(location) => location,
                Err(slot) => {
                    self.write_word(Address::based(Self::reserved(Register::StackPointer), slot as i32 * 8), argument);
                    continue;
                }
            };
            let value = self.value(argument);
            arguments.push((
                if arguments.iter().any(|other| other.0 == value) { self.copy(value) } else { value },
                location,
            ));
        }
        self.function.stack_slots = self.function.stack_slots.max(places.stack_slots());
        let result = self.values[node.index()].is_some().then(|| self.result(node));
        self.push(Common::Kernel { kernel, arguments, result });
    }

    pub fn consume(&mut self, node: NodeId) {
        let graph = self.graph;
        let computed = graph.operands(node).iter().filter(|&&operand| !matches!(graph.op(operand), Op::Constant(_)));
        let values = computed.map(|&operand| self.value(operand)).collect();
        self.push(Common::Consume(values));
    }

    pub fn poll(&mut self, node: NodeId, call: RuntimeCall) {
        let safepoint = self.safepoint(node);
        self.push(Common::Poll { call, safepoint });
    }

    pub fn trap(&mut self, node: NodeId, trap: Trap) {
        let mut safepoint = self.safepoint(node);
        safepoint.site.trap = Some(trap);
        self.push(Common::RuntimeCall { call: RuntimeCall::Deoptimize, safepoint: Some(safepoint) });
        self.push(Common::Unreachable);
    }

    pub fn new_instance(&mut self, node: NodeId, class: ClassId, size: u32) {
        self.allocate(node, Source::Metadata(Metadata::Hub(class)), size, None);
    }

    pub fn new_array(&mut self, node: NodeId, element: Kind) {
        let [hub, length] = self.operands(node);
        let (base, shift) = (object::array_base(element), storage_shift(element) as u8);
        let length = match self.immediate(length) {
            Some(length) if (0..=max_inline_length(base, shift)).contains(&length) => Source::Immediate(length),
            _ => Source::Register(self.zero_extended(length)),
        };
        let hub = self.register_or_metadata(hub);
        self.allocate(node, hub, base, Some(Elements { length, shift }));
    }

    fn allocate(&mut self, node: NodeId, hub: Source, fixed_size: u32, elements: Option<Elements>) {
        let (result, scratch) = (self.result(node), self.function.new_value(Class::Integer));
        let safepoint = self.graph.state(node).map(|_| self.safepoint(node));
        let room = match self.groups.get(&node) {
            None if matches!(self.graph.op(node), Op::NewInstance { holds_pairs: true, .. }) => Room::ForPairs,
            None => Room::Own,
            Some(&Member::First { size }) => Room::ForGroup(size),
            Some(&Member::Behind { previous, distance }) => {
                Room::Behind(Address::based(self.value(previous), distance as i32))
            }
        };
        self.push(Common::Allocate(Box::new(Allocation {
            result,
            scratch,
            hub,
            fixed_size,
            elements,
            room,
            safepoint,
        })));
    }
}
