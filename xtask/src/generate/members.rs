//! Fields, methods, and the driver that calls them in each round.

use super::{Callee, Generator, Local, MethodState, ROUNDS};
use crate::program::*;

/// How large a method is in the source, and how long it may run.
#[derive(Copy, Clone)]
struct Size {
    statements: u32,
    budget: u64,
}

/// Small enough to be inlined.
const SMALL: Size = Size { statements: 2, budget: 150 };
const LARGE: Size = Size { statements: 14, budget: 2500 };
const LONG_RUNNING: Size = Size { statements: 7, budget: 150_000 };

impl Generator {
    pub(super) fn program(mut self) -> Program {
        let mut classes = ClassName::ALL.map(|name| (name, Members::default()));
        self.make_instance_fields();
        self.make_statics();
        for (class, field) in &self.instance_fields {
            classes[*class as usize].1.fields.push(field.clone());
        }

        let mut methods = Vec::new();
        for _ in 0..self.random.u8(2..=4) {
            if self.percent(50) {
                self.virtual_method(&mut classes);
            } else {
                methods.push(self.static_method(SMALL, false));
            }
        }
        let mut calls = Vec::new();
        for _ in 0..self.random.u8(2..=3) {
            methods.push(self.static_method(LARGE, false));
            calls.push(self.call_from_driver());
        }
        if self.percent(40) {
            methods.push(self.static_method(LONG_RUNNING, true));
            let condition = Expr::leaf(Type::Boolean, format!("round % 45 == {}", self.random.u8(..45))).pinned();
            calls.push(Statement::If { condition, then: vec![self.call_from_driver()], otherwise: vec![] });
        }
        for _ in 0..self.pick(&[0, 1, 2, 3]) {
            let (method, call) = self.kernel();
            methods.push(method);
            calls.push(call);
        }
        for _ in 0..if self.has_vectors { 2 } else { 0 } {
            let (made, call) = self.vector_kernel();
            methods.extend(made);
            calls.push(call);
        }
        for name in self.value_names.clone() {
            if let Some((method, call)) = self.record_kernel(name) {
                methods.push(method);
                calls.push(call);
            }
        }
        methods.push(self.driver(calls));
        let value_classes = ValueName::with_their_parts(&self.value_names);
        Program {
            rounds: ROUNDS,
            visitors: self.visitors(),
            main: Members { fields: self.statics, methods },
            classes: classes.into(),
            value_classes,
        }
    }

    fn field(&mut self, prefix: &str, initial: Expr) -> Field {
        let modifier = match self.random.u8(..12) {
            0 => Some(Modifier::Volatile),
            1 => Some(Modifier::Final),
            _ => None,
        };
        Field { variable: self.variable(prefix, initial.ty), modifier, initial }
    }

    fn make_instance_fields(&mut self) {
        use ClassName::{Base, Left};
        let mut initials = vec![(Base, Expr::leaf(Type::BASE, "this"))];
        if self.percent(50) {
            initials.push((Base, Expr::leaf(self.arrays[0], self.arrays[0].plain_value())));
        }
        for (class, ty) in [Base, Left, Left, Base, Base, Base, Base].into_iter().zip(self.primitives.clone()) {
            let scaled = Expr::leaf(Type::Int, format!("seed * {}", self.random.i32(1..9)));
            initials.push((class, if ty == Type::Boolean { Expr::leaf(ty, "seed > 0") } else { scaled.cast(ty) }));
        }
        let of_seed = |&name: &ValueName| (Base, Expr::leaf(Type::Value(name), format!("{name:?}.of(seed)")));
        initials.extend(self.value_names.iter().map(of_seed));
        self.instance_fields = initials.into_iter().map(|(class, initial)| (class, self.field("f", initial))).collect();
    }

    fn make_statics(&mut self) {
        let objects = [Type::BASE, Type::BASE, Type::Instance(ClassName::Left), Type::Instance(ClassName::Shape)];
        let values: Vec<_> =
            self.value_names.iter().flat_map(|&it| [Type::Value(it), it.array(), it.array()]).collect();
        for ty in [&self.primitives[1..], &objects, &self.arrays, &values].concat() {
            let initial = if ty.is_primitive() { self.literal(ty) } else { self.allocation(ty, 0) };
            let field = self.field("s", initial);
            self.statics.push(field);
        }
    }

    fn signature(&mut self, is_virtual: bool, most_parameters: usize) -> Callee {
        // Now and then there are more arguments than registers.
        let count = if self.percent(8) { 11 } else { self.random.usize(1..=most_parameters) };
        let mut parameters: Vec<_> = (0..count).map(|_| self.any_type()).collect();
        // Two references that may be the same object.
        if !is_virtual && self.percent(40) {
            parameters.extend([if self.percent(60) { Type::BASE } else { self.array_type() }; 2]);
        }
        Callee { name: self.name("m"), is_virtual, parameters, result: self.any_type(), cost: 0 }
    }

    fn static_method(&mut self, size: Size, has_long_loop: bool) -> Method {
        let mut callee = self.signature(false, if size.statements > SMALL.statements { 6 } else { 3 });
        let method = self.method(&mut callee, None, size, has_long_loop);
        self.callees.push(callee);
        method
    }

    fn virtual_method(&mut self, classes: &mut [(ClassName, Members)]) {
        use ClassName::*;
        let mut callee = self.signature(true, 2);
        // With few overriders the hierarchy binds a call, until `Late` loads.
        let chance = self.pick(&[0, 40, 80]);
        for (class, members) in classes {
            if matches!(class, Shape | Late) || self.percent(if *class == Base { 70 } else { chance }) {
                let receiver = Type::Instance(if *class == Late { Left } else { *class });
                members.methods.push(self.method(&mut callee, Some(receiver), Size { statements: 1, ..SMALL }, false));
            }
        }
        self.callees.push(callee);
    }

    /// Makes one implementation of `callee`, whose cost then covers it.
    fn method(&mut self, callee: &mut Callee, receiver: Option<Type>, size: Size, has_long_loop: bool) -> Method {
        let parameters: Vec<_> = callee.parameters.iter().map(|&ty| self.variable("p", ty)).collect();
        let this = receiver.map(|ty| Local { variable: Variable { name: "this".into(), ty }, is_assignable: false });
        let locals = parameters.iter().map(|parameter| Local { variable: parameter.clone(), is_assignable: true });
        self.method = MethodState {
            result: Some(callee.result),
            locals: locals.chain(this).collect(),
            statements_left: self.random.u32(size.statements / 2..=size.statements),
            frequency: 1,
            budget: size.budget,
            ..MethodState::default()
        };

        let is_small = size.statements <= SMALL.statements;
        let mut body: Block =
            (0..if is_small { 0 } else { self.random.u8(1..=5) }).map(|_| self.declaration()).collect();
        body.extend(has_long_loop.then(|| self.long_loop()));
        body.extend(self.statements(size.statements));
        // The variables that are left out die early, which frame states must get right too.
        for local in self.method.locals.iter().map(|local| local.variable.read()).collect::<Vec<_>>() {
            if !is_small && self.percent(if local.ty.is_primitive() { 85 } else { 40 }) {
                self.spend(if local.ty.is_primitive() { 3 } else { 50 });
                body.push(Statement::Observe(local));
            }
        }
        let result = Some(self.expression(callee.result, 2));
        callee.cost = callee.cost.max(self.method.cost + 5);
        let is_synchronized = receiver != Some(Type::Instance(ClassName::Shape)) && self.percent(8);
        Method { name: callee.name.clone(), is_synchronized, parameters, body, result }
    }

    /// A value for the driver to pass or store.
    fn input(&mut self, ty: Type) -> Expr {
        if ty.is_primitive() {
            return self.varying(ty);
        }
        let mut usual = if self.percent(50) { self.leaf(ty) } else { self.allocation(ty, 0) };
        if self.percent(40) {
            usual = Expr::new(ty, "@ ? @ : @", [self.varying(Type::Boolean), self.leaf(ty), usual]);
        }
        if self.percent(40) { self.with_surprise(usual) } else { usual }
    }

    /// Calls the newest method.
    fn call_from_driver(&mut self) -> Statement {
        self.method = MethodState::default();
        let callee = self.callees.last().expect("a method was just made").clone();
        let mut call = self.call_of(&callee, Self::input);
        if let [.., first, second] = &mut call.operands[..]
            && first.ty == second.ty
            && !first.ty.is_primitive()
        {
            let (shared, condition) = (self.leaf(first.ty), self.varying(Type::Boolean));
            for argument in [first, second] {
                *argument = Expr::new(shared.ty, "@ ? @ : @", [condition.clone(), shared.clone(), argument.clone()]);
            }
        }
        self.guarded(vec![Statement::Observe(call)])
    }

    pub(super) fn guarded(&mut self, body: Block) -> Statement {
        let catch = Catch { class: "RuntimeException", name: self.name("e"), body: vec![] };
        Statement::Try { body, catches: vec![catch], finally: vec![] }
    }

    fn driver(&mut self, calls: Block) -> Method {
        // Each round starts with fresh statics, so that a null or a NaN in one does not dull all the later rounds.
        // A static may be set only from those that are already fresh.
        let statics = std::mem::take(&mut self.statics);
        let mut body = Vec::new();
        for field in statics {
            let ty = field.variable.ty;
            if field.modifier != Some(Modifier::Final) {
                let assignment = Statement::assign(field.variable.read(), "=", self.input(ty));
                body.push(if ty.is_primitive() { assignment } else { self.guarded(vec![assignment]) });
            }
            self.statics.push(field);
        }
        body.extend(calls);
        body.extend(self.graph_observation());
        body.extend(self.statics.iter().map(|field| Statement::Observe(field.variable.read())));
        Method { name: "drive".into(), is_synchronized: false, parameters: vec![], body, result: None }
    }
}
