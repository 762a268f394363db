//! The message for a method that did not pass, laid out as HotSpot's.

use super::method::Checker;
use super::types::Type;
use super::{Problem, Rejection};
use crate::{Code, MethodInfo};

/// By opcode.
const MNEMONICS: &str = "nop aconst_null iconst_m1 iconst_0 iconst_1 iconst_2 iconst_3 iconst_4 iconst_5 lconst_0 \
    lconst_1 fconst_0 fconst_1 fconst_2 dconst_0 dconst_1 bipush sipush ldc ldc_w ldc2_w iload lload fload dload aload \
    iload_0 iload_1 iload_2 iload_3 lload_0 lload_1 lload_2 lload_3 fload_0 fload_1 fload_2 fload_3 dload_0 dload_1 \
    dload_2 dload_3 aload_0 aload_1 aload_2 aload_3 iaload laload faload daload aaload baload caload saload istore \
    lstore fstore dstore astore istore_0 istore_1 istore_2 istore_3 lstore_0 lstore_1 lstore_2 lstore_3 fstore_0 \
    fstore_1 fstore_2 fstore_3 dstore_0 dstore_1 dstore_2 dstore_3 astore_0 astore_1 astore_2 astore_3 iastore lastore \
    fastore dastore aastore bastore castore sastore pop pop2 dup dup_x1 dup_x2 dup2 dup2_x1 dup2_x2 swap iadd ladd fadd \
    dadd isub lsub fsub dsub imul lmul fmul dmul idiv ldiv fdiv ddiv irem lrem frem drem ineg lneg fneg dneg ishl lshl \
    ishr lshr iushr lushr iand land ior lor ixor lxor iinc i2l i2f i2d l2i l2f l2d f2i f2l f2d d2i d2l d2f i2b i2c i2s \
    lcmp fcmpl fcmpg dcmpl dcmpg ifeq ifne iflt ifge ifgt ifle if_icmpeq if_icmpne if_icmplt if_icmpge if_icmpgt \
    if_icmple if_acmpeq if_acmpne goto jsr ret tableswitch lookupswitch ireturn lreturn freturn dreturn areturn return \
    getstatic putstatic getfield putfield invokevirtual invokespecial invokestatic invokeinterface invokedynamic new \
    newarray anewarray arraylength athrow checkcast instanceof monitorenter monitorexit wide multianewarray ifnull \
    ifnonnull goto_w jsr_w";

impl Checker<'_> {
    #[cold]
    pub(super) fn report(&self, method: &MethodInfo<'_>, code: &Code<'_>, problem: Problem) -> Rejection {
        let place = format!("{}.{}{}", self.class.name, method.name, method.descriptor);
        let (headline, reason) = match problem {
            Problem::LoadFailed => return Rejection::LoadFailed,
            Problem::Malformed(message) => return Rejection::Malformed(format!("{message} in method '{place}'")),
            Problem::IllTyped { headline, reason } => (headline, reason),
        };
        let (bci, reason) = (self.bci, reason.as_deref().unwrap_or("Error exists in the bytecode"));
        let mnemonic = MNEMONICS.split(' ').nth(code.bytes[usize::from(bci)].into()).unwrap_or("<illegal>");
        let flags = if self.frame.is_this_uninitialized { "{ flagThisUninit }" } else { "{ }" };
        let (locals, stack) = (self.describe_slots(&self.frame.locals), self.describe_slots(&self.frame.stack));
        Rejection::IllTyped(format!(
            "{headline}\nException Details:\n  Location:\n    {place} @{bci}: {mnemonic}\n  Reason:\n    {reason}\n  \
             Current Frame:\n    bci: @{bci}\n    flags: {flags}\n    locals: {locals}\n    stack: {stack}\n"
        ))
    }

    fn describe_slots(&self, slots: &[Type]) -> String {
        let described: Vec<_> = slots.iter().map(|&slot| format!(" {}", self.types.describe(slot))).collect();
        format!("{{{} }}", described.join(","))
    }
}
