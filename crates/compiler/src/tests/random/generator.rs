//! Makes methods `(int[], int, int) -> int` with every shape of control flow. Fuel in a local makes each loop end.

use crate::interface::{MethodId, Profile, TrapReason, VmView};
use crate::testing::FakeVm;

const FIELDS: [&str; 3] = ["T.a:I", "T.b:I", "T.c:I"];
const CONDITIONS: [&str; 6] = ["eq", "ne", "lt", "le", "gt", "ge"];
const OPERATIONS: [&str; 14] =
    ["add", "add", "add", "sub", "sub", "mul", "div", "rem", "and", "or", "xor", "shl", "shr", "ushr"];
const BURN_FUEL: &str = "iinc 5 -1 iload 5 ifle exit";
const JUMP_TARGETS: usize = 3;

pub(super) struct Generator {
    state: u64,
    /// How many methods there are to call.
    callees: usize,
    labels: usize,
    /// The labels of the instructions that get a profile or a history of traps.
    branches: Vec<String>,
    throwers: Vec<String>,
    /// The targets of wild jumps that are still to be placed.
    unplaced: usize,
    has_wild_jumps: bool,
}

impl Generator {
    pub fn new(seed: u64) -> Self {
        let (branches, throwers) = Default::default();
        Self { state: seed, callees: 0, labels: 0, branches, throwers, unplaced: 0, has_wild_jumps: false }
    }

    fn below(&mut self, limit: usize) -> usize {
        self.state = self.state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (self.state >> 33) as usize % limit
    }

    pub fn chance(&mut self, percent: usize) -> bool {
        self.below(100) < percent
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())]
    }

    pub fn number(&mut self) -> i32 {
        let center = if self.chance(80) { 3 } else { self.pick(&[i32::MIN, i32::MAX, 32, 255, 1 << 16, -128]) };
        center.wrapping_add(self.below(11) as i32 - 5)
    }

    /// Returns the root method and the addresses of the fields.
    pub fn define_methods(&mut self, vm: &mut FakeVm) -> (MethodId, Vec<i64>) {
        let fields = FIELDS.map(|field| vm.define_field(&format!("static {field}")));
        let methods = [(); 3].map(|()| self.define_method(vm));
        (methods[2], fields.iter().map(|field| i64::from(vm.mirror(field.holder).0 + field.offset)).collect())
    }

    fn define_method(&mut self, vm: &mut FakeVm) -> MethodId {
        (self.unplaced, self.has_wild_jumps) = (JUMP_TARGETS, self.chance(30));
        let mut code = format!("int {} istore 3 int 0 istore 4 int 20 istore 5 ", self.number());
        code += &self.statements(1 + self.callees);
        code.extend((0..self.unplaced).map(|target| format!(" wild{target}:")));
        code += " exit: iload 1 iload 2 ixor iload 3 iadd iload 4 isub ireturn";
        let hint = self.pick(&["forced", "forced", "uninlined"]);
        let method = vm.define_method(&format!("static {hint} T.m{}([III)I", self.callees), &code);
        self.callees += 1;
        for label in std::mem::take(&mut self.branches) {
            let taken = if self.chance(5) { 0 } else { self.pick(&[10, 500, 500]) };
            vm.set_profile(method, &label, Profile::Branch { taken, not_taken: if self.chance(5) { 0 } else { 500 } });
        }
        for label in std::mem::take(&mut self.throwers) {
            use TrapReason::*;
            for reason in [NullCheck, RangeCheck, DivisionByZero, UnexpectedException] {
                if self.chance(30) {
                    vm.record_trap(method, &label, reason);
                }
            }
        }
        method
    }

    fn label(&mut self) -> String {
        self.labels += 1;
        format!("l{}", self.labels)
    }

    fn may_throw(&mut self, instruction: &str) -> String {
        let label = self.label();
        self.throwers.push(label.clone());
        format!("{label}: {instruction}")
    }

    fn local(&mut self) -> usize {
        1 + self.below(4)
    }

    fn index(&mut self) -> String {
        self.expression(1) + if self.chance(70) { " int 7 iand" } else { "" }
    }

    fn expression(&mut self, depth: usize) -> String {
        match self.below(if depth == 0 { 5 } else { 15 }) {
            0..=2 => format!("iload {}", self.local()),
            3 => format!("int {}", self.number()),
            4 => format!("getstatic {}", self.pick(&FIELDS)),
            5 => format!("aload 0 {}", self.may_throw("arraylength")),
            6 => format!(
                "aload 0 iload {} {} {}",
                self.local(),
                self.pick(&["", "int 7 iand"]),
                self.may_throw("iaload")
            ),
            7 => format!("{} {}", self.expression(depth - 1), self.pick(&["ineg", "i2b", "i2c", "i2s"])),
            8 => {
                let (otherwise, end) = (self.label(), self.label());
                let [yes, no] = [(); 2].map(|()| self.expression(depth - 1));
                format!("{} {yes} goto {end} {otherwise}: {no} {end}:", self.test(depth - 1, &otherwise))
            }
            9 if self.callees > 0 => {
                let call = format!("invokestatic T.m{}([III)I", self.below(self.callees));
                format!("aload 0 {} {} {}", self.expression(0), self.expression(0), self.may_throw(&call))
            }
            10 => {
                let [left, right] = [(); 2].map(|()| self.expression(depth - 1));
                let operation = self.pick(&["ladd", "lsub", "lmul", "ldiv", "lrem", "land"]);
                let result = self.pick(&["l2i", "int 29 lshr l2i", "long 3 lcmp"]);
                format!("{left} i2l {right} i2l {} {result}", self.may_throw(operation))
            }
            _ => {
                let operation = format!("i{}", self.pick(&OPERATIONS));
                let right = if self.chance(50) { format!("int {}", self.number()) } else { self.expression(depth - 1) };
                format!("{} {right} {}", self.expression(depth - 1), self.may_throw(&operation))
            }
        }
    }

    fn test(&mut self, depth: usize, target: &str) -> String {
        let (label, condition) = (self.label(), self.pick(&CONDITIONS));
        self.branches.push(label.clone());
        match self.below(10) {
            0 => format!("aload 0 {label}: ifnull {target}"),
            1..=3 => format!("{} {label}: if{condition} {target}", self.expression(depth)),
            _ => format!("{} {} {label}: if_icmp{condition} {target}", self.expression(depth), self.expression(0)),
        }
    }

    fn statements(&mut self, depth: usize) -> String {
        (0..1 + self.below(3)).map(|_| self.statement(depth) + " ").collect()
    }

    fn statement(&mut self, depth: usize) -> String {
        let [first, second, third] = [(); 3].map(|()| self.label());
        match self.below(if depth == 0 { 7 } else { 14 }) {
            0 | 1 => format!("{} istore {}", self.expression(2), self.local()),
            2 => format!("iinc {} {}", self.local(), self.pick(&[-1, 1, 3])),
            3 => format!("{} putstatic {}", self.expression(2), self.pick(&FIELDS)),
            4 => format!("aload 0 {} {} {}", self.index(), self.expression(1), self.may_throw("iastore")),
            5 if self.has_wild_jumps => {
                let target = format!("wild{}", self.below(JUMP_TARGETS));
                format!("{BURN_FUEL} {}", self.test(1, &target))
            }
            6 if self.unplaced > 0 => {
                self.unplaced -= 1;
                format!("wild{}: nop", self.unplaced)
            }
            5 | 6 => self.test(1, "exit"),
            7 => format!("{} {} {first}: nop", self.test(2, &first), self.statements(depth - 1)),
            8 | 9 => {
                let [yes, no] = [(); 2].map(|()| self.statements(depth - 1));
                format!("{} {yes} goto {second} {first}: {no} {second}: nop", self.test(1, &first))
            }
            10 | 11 => {
                let (counter, start, limit) = (self.local(), self.expression(0), self.expression(1));
                let (stride, leave) = self.pick(&[(1, "ge"), (1, "gt"), (2, "ge"), (-1, "lt"), (-3, "le"), (1, "eq")]);
                let body = format!("{} {BURN_FUEL} iinc {counter} {stride}", self.statements(depth - 1));
                let leave = format!("iload {counter} {limit} if_icmp{leave} {second}");
                let parts = if self.chance(70) { [leave, body] } else { [body, leave] }.join(" ");
                format!("{start} istore {counter} {first}: {parts} goto {first} {second}: nop")
            }
            12 => {
                let [one, two] = [(); 2].map(|()| self.statements(depth - 1));
                format!(
                    "{} switch 0={first},2={second},3={first} {third} {first}: {one} {second}: {two} {third}: nop",
                    self.expression(1)
                )
            }
            _ => {
                let [body, handler] = [(); 2].map(|()| self.statements(depth - 1));
                format!(
                    "{first}: {body} goto {third} {second}: pop {handler} {third}: nop catch {first} {second} {second} any"
                )
            }
        }
    }
}
