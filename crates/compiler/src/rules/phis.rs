//! Phis that merge nothing new.

use crate::edit::Editor;
use crate::ir::{Definition, NodeId};
use crate::types::Type;

/// Another node for a phi of the type `ty`, which is `phi` if it exists already.
pub(crate) fn simplify_phi(
    editor: &mut Editor,
    definition: &Definition,
    ty: Type,
    phi: Option<NodeId>,
) -> Option<NodeId> {
    if let Some(constant) = ty.as_constant(definition.repr) {
        return Some(editor.constant_as(constant, definition.repr));
    }
    let mut operands = definition.operands.iter().copied().filter(|&operand| Some(editor.uncast(operand)) != phi);
    let first = operands.next()?;
    if !operands.clone().all(|operand| editor.uncast(operand) == editor.uncast(first)) {
        return None;
    }
    let value = if operands.all(|operand| operand == first) { first } else { editor.uncast(first) };
    // The phi's type may rest on casts along its paths, or on tests before a loop. It all holds at the region.
    Some(editor.cast_at(definition.control?, value, ty))
}

#[cfg(test)]
mod tests {
    use crate::Target;
    use crate::edit::{Builder, Editor};
    use crate::ir::{BinaryOp, Definition, Graph, InternalOp, Op, Repr};
    use crate::testing::FakeVm;
    use crate::types::Type;

    #[test]
    fn a_division_that_relies_on_a_phi_stays_in_place_when_the_loop_goes() {
        let vm = FakeVm::new();
        let mut editor = Editor::new(&vm, Target::default());
        let mut builder = Builder::at(&mut editor, Graph::START);
        let parameter = builder.append(Op::Parameter(0), Repr::Int, &[], None);
        let header = builder.add(Definition::new(InternalOp::Loop, Repr::None, &[parameter]), Type::Void);
        let phi = builder.add(Definition::new(Op::Phi, Repr::Int, &[parameter]).after(header), Type::range(1, 100));
        let dividend = builder.int(1000);
        let quotient = builder.binary(BinaryOp::Divide, dividend, phi);
        builder.place = header;
        builder.append(Op::Return, Repr::None, &[quotient], None);

        crate::opt::simplify(&mut editor);
        let divisor = editor.operands(quotient)[1];
        assert!(editor.is_removed(phi) && editor.is(divisor, InternalOp::Cast));
    }

    #[test]
    fn a_phi_hears_of_a_change_above_a_chain_of_casts() {
        let vm = FakeVm::new();
        let mut editor = Editor::new(&vm, Target::default());
        let mut builder = Builder::at(&mut editor, Graph::START);
        let [old, new] = [0, 1].map(|index| builder.append(Op::Parameter(index), Repr::Int, &[], None));
        let cast = (1..=3).fold(old, |value, least| {
            builder.add(Definition::new(InternalOp::Cast, Repr::Int, &[value]).after(new), Type::range(least, 100))
        });
        let phi = builder.add(Definition::new(Op::Phi, Repr::Int, &[cast, new]).after(new), Type::range(0, 100));
        while editor.dequeue().is_some() {}

        editor.replace_fixed(old, Some(new), Graph::START);
        assert!(std::iter::from_fn(|| editor.dequeue()).any(|node| node == phi));
    }
}
