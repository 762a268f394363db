//! `Integer.valueOf` and its kin.

use crate::edit::{Builder, Editor, Join};
use crate::interface::{ClassId, Constant};
use crate::ir::{Access, BinaryOp, Condition, Fence, NodeId, Storage};
use longship_abi::header;
use longship_classfile::Kind;

pub(super) fn expand(editor: &mut Editor, node: NodeId, class: ClassId) {
    let (vm, value, state, ty) = (editor.vm, editor.operands(node)[0], editor.state(node), editor.ty(node));
    let ((cache, first), field) =
        vm.box_cache(class).zip(vm.field_at_offset(class, false, header::SIZE)).expect("the intrinsic has asked");
    let (mut builder, mut boxes) = (Builder::instead_of(editor, node), Join::default());
    let index = builder.binary_by(BinaryOp::Subtract, value, first.into());
    let is_cached = builder.compare_with(Condition::Below, index, vm.array_length(cache).into());
    let [cached, other] = builder.branch(is_cached, 0.4);
    if builder.enter(cached).is_some() {
        let cache = builder.constant(Constant::Object(cache));
        let object = builder.load(Access::element(Kind::Reference), &[cache, index], ty, true);
        boxes.add(builder.place, Some(object));
    }
    if builder.enter(other).is_some() {
        let object = builder.allocate(class, state);
        let access = Access::at(Storage::of(field.declared.kind), builder.field_alias(&field), field.offset);
        builder.store(access, &[object, value]);
        builder.fence(Fence::StoreStore);
        boxes.add(builder.place, Some(object));
    }
    let object = builder.merge(boxes).flatten();
    builder.finish(node, object);
}
