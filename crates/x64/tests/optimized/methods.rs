//! Methods from bytecode, so that the back end meets the graphs that the optimizer really makes.

use crate::arithmetic::pairs;
use crate::check_on;
use longship_compiler::interface::{Entry, MethodId, Options, Request};
use longship_compiler::ir::Repr;
use longship_compiler::optimize;
use longship_compiler::testing::FakeVm;
use longship_x64::cpu::Cpu;
use longship_x64::optimized::{compile, target};

fn request(method: MethodId, entry: Entry) -> Request {
    Request { method, entry, options: Options { verify: true, ..Options::default() } }
}

#[test]
fn numeric_methods_run_as_their_graphs_say() {
    let methods = [
        ("(II)I", Repr::Int, "iload 0 int 7 idiv iload 1 int 10 irem iadd iload 0 iload 1 idiv ixor ireturn"),
        (
            "(JJ)J",
            Repr::Long,
            "lload 0 long 1000003 lrem lload 2 long -8 ldiv lsub lload 0 lload 2 lcmp i2l lmul lreturn",
        ),
        ("(DD)I", Repr::Double, "dload 0 dload 2 dcmpg dload 0 dload 2 drem d2i iadd ireturn"),
        ("(FF)F", Repr::Float, "fload 0 fload 1 fcmpl ifle second fload 0 freturn second: fload 1 fneg freturn"),
        (
            "(II)I",
            Repr::Int,
            "head: iload 1 ifeq done iload 0 iload 1 irem iload 1 istore 0 istore 1 goto head done: iload 0 ireturn",
        ),
    ];
    for (descriptor, repr, code) in methods {
        let mut vm = FakeVm::new();
        let request = request(vm.define_method(&format!("static T.f{descriptor}"), code), Entry::Method);
        for cpu in [Cpu::default(), Cpu::detect()] {
            check_on(cpu, &optimize(&vm, &request, &target(cpu)).unwrap(), &pairs(repr, repr));
        }
    }
}

#[test]
fn methods_on_objects_pass_the_allocation_checker() {
    let methods = [
        (
            "static T.f([I)I",
            "int 0 istore 1 int 0 istore 2 head: iload 2 aload 0 arraylength if_icmpge done
            iload 1 int 31 imul aload 0 iload 2 iaload iadd istore 1 iinc 2 1 goto head done: iload 1 ireturn",
        ),
        (
            "static T.f(LN;)I",
            "int 0 istore 1 head: aload 0 ifnull done iload 1 aload 0 getfield N.value:I iadd istore 1
            aload 0 getfield N.next:LN; astore 0 goto head done: iload 1 ireturn",
        ),
        (
            "static T.f([[DI)V",
            "head: aload 0 iload 1 aaload iload 1 dup2 daload double 1.5 dmul dastore
            iinc 1 -1 iload 1 ifgt head return",
        ),
        (
            "static T.f([LN;I)V",
            "head: aload 0 iload 1 new N dup aload 0 int 0 aaload putfield N.next:LN; aastore
            iinc 1 -1 iload 1 ifgt head return",
        ),
        (
            "static T.f(LN;I)I",
            "head: aload 0 invokevirtual N.size()I aload 0 checkcast I invokeinterface I.size()I iadd
            iload 1 iadd dup istore 1 iflt head iload 1 ireturn",
        ),
        (
            "static T.f(LN;I)V",
            "head: aload 0 monitorenter aload 0 dup getfield N.value:I int 1 iadd putfield N.value:I
            aload 0 monitorexit iinc 1 -1 iload 1 ifgt head return",
        ),
    ];
    for (declaration, code) in methods {
        let mut vm = FakeVm::new();
        vm.define_class("interface I", &[]);
        vm.define_class("N", &[]);
        vm.define_field("N.value:I");
        vm.define_field("N.next:LN;");
        vm.define_method("N.size()I", "");
        vm.define_method("I.size()I", "");
        let method = vm.define_method(declaration, code);
        for entry in [Entry::Method, Entry::OnStackReplacement(vm.position(method, "head"))] {
            for cpu in [Cpu::default(), Cpu::detect()] {
                let compiled = compile(&vm, &request(method, entry), Default::default(), cpu).unwrap();
                assert!(!compiled.sites.is_empty(), "the loop of {declaration} has a safepoint");
            }
        }
    }
}
