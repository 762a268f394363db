//! Prints a program as one Java source file, which passes javac's lints.

use super::*;
use std::fmt;

const SUPPRESSED_LINTS: &str = r#"{"cast", "divzero", "fallthrough", "finally", "lossy-conversions"}"#;

const FILL: &str = "static Base[] fill(Base[] array, Base even, Base odd) {
for (int i = 0; i < array.length; i++) array[i] = i % 2 == 0 ? even : odd;
return array;
}";

const DIGEST: &str = "static long digest(Object object) {
if (object instanceof Base[] array) {
long sum = array.length;
for (Base element : array) sum = sum * 31 + (element == null ? 0 : element.state());
return sum;
}
return object instanceof Shape shape ? shape.state() : object == null ? 0 : 1;
}";

impl Program {
    pub fn source(&self, class_name: &str) -> String {
        self.source_in(Dialect::Longship, class_name)
    }

    pub fn source_in(&self, dialect: Dialect, class_name: &str) -> String {
        let mut printer = Printer::default();
        printer.line(format!("@SuppressWarnings({SUPPRESSED_LINTS})\npublic class {class_name} {{"));
        printer.line("static long hash;\nstatic int round;");
        for field in &self.main.fields {
            printer.line(format!("static {} = {};", declaration(field), field.initial));
        }
        for (name, members) in &self.classes {
            printer.class(*name, members, *name == ClassName::Base && !self.visitors.is_empty());
        }
        if !self.value_classes.is_empty() {
            self.value_classes.iter().for_each(|name| printer.line(name.declaration(dialect)));
            printer.line(values::helpers(dialect));
        }
        for method in &self.main.methods {
            printer.method("static", method);
        }
        if !self.visitors.is_empty() {
            printer.line(graph::VISITOR);
        }
        if printer.text.contains("kept") {
            printer.line(graph::declarations());
        }
        for (call, helper) in [("fill(new", FILL), ("digest(", DIGEST)].into_iter().chain(indirect::HELPERS) {
            if printer.text.contains(call) {
                printer.line(format!("\n{helper}"));
            }
        }
        printer.line("\npublic static void main(String[] args) throws InterruptedException {");
        for (index, visitor) in self.visitors.iter().enumerate() {
            printer.line(format!("Thread visitor{index} = {};", visitor.start(index)));
        }
        printer.line(format!("for (round = 0; round < {}; round++) drive();", self.rounds));
        (0..self.visitors.len()).for_each(|index| printer.line(format!("visitor{index}.join();")));
        printer.line("System.out.println(hash);\n}\n}");
        if printer.text.contains("Vector") {
            printer.text.insert_str(0, "import jdk.incubator.vector.*;\n\n");
        }
        printer.text
    }
}

#[derive(Default)]
struct Printer {
    text: String,
    depth: usize,
}

impl Printer {
    /// Adds lines, indented by the braces that begin and end them.
    fn line(&mut self, lines: impl AsRef<str>) {
        for line in lines.as_ref().split('\n') {
            self.depth -= usize::from(line.starts_with('}'));
            if !line.is_empty() {
                self.text.extend(std::iter::repeat_n("    ", self.depth));
            }
            self.text.extend([line, "\n"]);
            self.depth += usize::from(line.ends_with('{'));
        }
    }

    fn class(&mut self, name: ClassName, members: &Members, has_guest: bool) {
        let Some(parent) = name.parent() else {
            self.line("\ninterface Shape {\nlong state();");
            members.methods.iter().for_each(|method| self.method("default", method));
            return self.line("}");
        };
        let is_root = parent == ClassName::Shape;
        let finality = if name == ClassName::Right { "final " } else { "" };
        let relation = if is_root { "implements" } else { "extends" };
        self.line(format!("\nstatic {finality}class {name:?} {relation} {parent:?} {{"));
        if name == ClassName::Late {
            self.line("static { hash += round; }\nstatic Object make(int seed) { return new Late(seed); }");
        }
        if has_guest {
            self.line("Guest guest;");
        }
        members.fields.iter().for_each(|field| self.line(format!("{};", declaration(field))));
        self.line(format!("{name:?}(int seed) {{{}", if is_root { "" } else { "\nsuper(seed);" }));
        members.fields.iter().for_each(|field| self.line(format!("{} = {};", field.variable.name, field.initial)));
        self.line("}");

        // Objects form cycles, so the state leaves out those that this one refers to.
        let mut state = format!("{}{}", if is_root { "" } else { "super.state() + " }, name as u8 + 1);
        for (position, field) in members.fields.iter().enumerate() {
            if !matches!(field.variable.ty, Type::Instance(_)) {
                state += &format!(" + {}L * {}", 2 * position + 3, Operand(&bits(field.variable.read())));
            }
        }
        self.line(format!("public long state() {{ return {state}; }}"));
        members.methods.iter().for_each(|method| self.method("public", method));
        self.line("}");
    }

    fn method(&mut self, modifier: &str, method: &Method) {
        let locking = if method.is_synchronized { " synchronized" } else { "" };
        let result = method.result.as_ref().map_or(Type::Void, |result| result.ty);
        let parameters: Vec<_> = method.parameters.iter().map(|it| format!("{} {}", it.ty, it.name)).collect();
        self.block(
            format!("\n{modifier}{locking} {result} {}({}) {{", method.name, parameters.join(", ")),
            &method.body,
        );
        if let Some(result) = &method.result {
            self.line(format!("return {result};"));
        }
        self.line("}");
    }

    fn block(&mut self, opening: impl AsRef<str>, block: &Block) {
        self.line(opening);
        block.iter().for_each(|statement| self.statement(statement));
    }

    fn optional_block(&mut self, opening: &str, block: &Block) {
        if !block.is_empty() {
            self.block(opening, block);
        }
    }

    fn statement(&mut self, statement: &Statement) {
        match statement {
            Statement::Declare(Variable { name, ty }, value) => return self.line(format!("{ty} {name} = {value};")),
            Statement::Evaluate(effect) => return self.line(format!("{effect};")),
            // The value comes first, because it may add to the hash itself.
            Statement::Observe(value) => {
                return self.line(format!("hash = {} + hash * 31;", Operand(&bits(value.clone()))));
            }
            Statement::JumpIf(condition, jump) => return self.line(format!("if ({condition}) {jump};")),
            Statement::If { condition, then, otherwise } => {
                self.block(format!("if ({condition}) {{"), then);
                self.optional_block("} else {", otherwise);
            }
            Statement::Loop(it) => self.unclosed_loop(it),
            Statement::Switch { selector, cases } => {
                self.line(format!("switch ({selector}) {{"));
                for case in cases {
                    self.block(case.key.map_or("default: {".into(), |key| format!("case {key}: {{")), &case.body);
                    self.line(if case.falls_through { "}" } else { "break;\n}" });
                }
            }
            Statement::Try { body, catches, finally } => {
                self.block("try {", body);
                for Catch { class, name, body } in catches {
                    self.line(format!("}} catch ({class} {name}) {{"));
                    self.block(format!("hash = hash * 31 + {name}.getClass().getName().length();"), body);
                }
                if catches.is_empty() || !finally.is_empty() {
                    self.block("} finally {", finally);
                }
            }
            Statement::Synchronized { lock, body } => self.block(format!("synchronized ({lock}) {{"), body),
        }
        self.line("}");
    }

    fn unclosed_loop(&mut self, it: &Loop) {
        let Loop { label, counter: Variable { name, ty }, start, test, step, fuel, tests_last, body } = it;
        let (mut counters, mut test) = (format!("{ty} {name} = {start}"), test.to_string());
        if let Some(fuel) = fuel {
            counters += &format!(", {name}Fuel = {fuel}");
            test = format!("({test}) && {name}Fuel-- > 0");
        }
        if *tests_last {
            self.block(format!("{{\n{counters};\n{label}: do {{"), body);
            self.line(format!("}} while ({});", test.replacen(name, &format!("({step})"), 1)));
        } else {
            self.block(format!("{label}: for ({counters}; {test}; {step}) {{"), body);
        }
    }
}

fn declaration(field: &Field) -> String {
    let modifier = match field.modifier {
        None => "",
        Some(Modifier::Final) => "final ",
        Some(Modifier::Volatile) => "volatile ",
    };
    format!("{modifier}{} {}", field.variable.ty, field.variable.name)
}

/// An integer that stands for the value. Each of these functions gives the same for every NaN. A double is folded,
/// because two differences in the top bit of the hash would cancel.
pub(super) fn bits(value: Expr) -> Expr {
    let pattern = match value.ty {
        Type::Boolean => "@ ? 1 : 0",
        Type::Float => "Float.floatToIntBits(@)",
        Type::Double => "Double.hashCode(@)",
        Type::Array(Type::Array(_)) => "java.util.Arrays.deepHashCode(@)",
        Type::Array(element) if element.is_primitive() => "java.util.Arrays.hashCode(@)",
        Type::Value(_) => "digestValue(@)",
        Type::Vector(_) => "java.util.Arrays.hashCode(@.toArray())",
        Type::Mask(_) => "@.toLong()",
        Type::Array(Type::Value(_)) => "digestValues(@)",
        Type::Object | Type::Instance(_) | Type::Array(_) => "digest(@)",
        _ => return value,
    };
    Expr::new(Type::Long, pattern, [value])
}

impl fmt::Display for Jump {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Break(label) => write!(f, "break {label}"),
            Self::Continue(label) => write!(f, "continue {label}"),
            Self::Return(value) => write!(f, "return {value}"),
            Self::Throw(class) => write!(f, "throw new {class}()"),
        }
    }
}

impl fmt::Display for Expr {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let pieces: Vec<_> = self.pattern.split('@').collect();
        f.write_str(pieces[0])?;
        for (operand, around) in self.operands.iter().zip(pieces.windows(2)) {
            let is_delimited =
                around[0].trim_end().ends_with(['(', '[', '{', ',']) && around[1].starts_with([')', ']', '}', ',']);
            if is_delimited { write!(f, "{operand}") } else { write!(f, "{}", Operand(operand)) }?;
            f.write_str(around[1])?;
        }
        Ok(())
    }
}

/// An expression in parentheses, unless it binds as tightly as a name does.
struct Operand<'a>(&'a Expr);

impl fmt::Display for Operand<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut depth = 0;
        let has_operator = self.0.pattern.chars().any(|c| {
            depth += i32::from("([".contains(c)) - i32::from(")]".contains(c));
            depth == 0 && " +-~!".contains(c)
        });
        if has_operator { write!(f, "({})", self.0) } else { write!(f, "{}", self.0) }
    }
}
