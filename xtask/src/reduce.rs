//! Shrinks a program while it stays interesting.
//!
//! Edits keep types, termination and determinism. They ignore scopes: removing what is still used gives a program that
//! javac refuses, and the caller finds that one uninteresting.

use crate::program::{Block, Expr, Program, Statement, Type};

/// Counts the edits that a pass could make, until it comes to the chosen one.
struct Cursor(usize);

impl Cursor {
    /// Passes over `count` possible edits, or stops at one of them and says which.
    fn among(&mut self, count: usize) -> Option<usize> {
        let chosen = (self.0 < count).then_some(self.0);
        self.0 = self.0.saturating_sub(count);
        chosen
    }

    fn is_here(&mut self) -> bool {
        self.among(1).is_some()
    }

    fn remove_from<T>(&mut self, items: &mut Vec<T>) -> bool {
        // From the back, because later items use earlier ones.
        self.among(items.len()).map(|index| items.remove(items.len() - 1 - index)).is_some()
    }
}

/// Makes the edit that the cursor chooses, or returns false if there are not that many.
type Pass = fn(&mut Program, &mut Cursor) -> bool;

/// The coarse ones come first.
const PASSES: [Pass; 11] = [
    |program, cursor| cursor.remove_from(&mut program.visitors),
    empty_method,
    remove_member,
    |program, cursor| any_block(program, &mut |block| cursor.remove_from(block)),
    remove_member,
    |program, cursor| any_block(program, &mut |block| unwrap_statement(block, cursor)),
    |program, cursor| any_block(program, &mut |block| block.iter_mut().any(|it| remove_clause(it, cursor))),
    |program, cursor| any_expression(program, &mut |expression| simplify(expression, cursor)),
    remove_parameter,
    |program, cursor| cursor.remove_from(&mut program.classes),
    |program, cursor| cursor.remove_from(&mut program.value_classes),
];

/// Edits the program until no single edit leaves it interesting. `is_interesting` returns `None` to end the search.
pub fn reduce(mut program: Program, mut is_interesting: impl FnMut(&Program) -> Option<bool>) -> Program {
    loop {
        let before = program.clone();
        for pass in PASSES {
            let mut refused = 0;
            loop {
                let mut candidate = program.clone();
                if !pass(&mut candidate, &mut Cursor(refused)) {
                    break;
                }
                match is_interesting(&candidate) {
                    Some(true) => program = candidate,
                    Some(false) => refused += 1,
                    None => return program,
                }
            }
        }
        if program == before {
            return program;
        }
    }
}

fn plain(ty: Type) -> Expr {
    Expr::leaf(ty, ty.plain_value())
}

fn empty_method(program: &mut Program, cursor: &mut Cursor) -> bool {
    program.members().flat_map(|members| members.methods.iter_mut().rev()).any(|method| {
        let is_chosen = !method.body.is_empty() && cursor.is_here();
        if is_chosen {
            method.body.clear();
            method.result = method.result.as_ref().map(|result| plain(result.ty));
        }
        is_chosen
    })
}

fn remove_member(program: &mut Program, cursor: &mut Cursor) -> bool {
    program.members().any(|members| cursor.remove_from(&mut members.methods) || cursor.remove_from(&mut members.fields))
}

/// Removes a parameter of a static method, and its argument from each call.
fn remove_parameter(program: &mut Program, cursor: &mut Cursor) -> bool {
    let chosen = program.main.methods.iter_mut().find_map(|method| {
        let index = cursor.among(method.parameters.len())?;
        method.parameters.remove(index);
        Some((format!("{}(", method.name), index))
    });
    let Some((opening, index)) = chosen else { return false };
    any_expression(program, &mut |call| {
        if call.pattern.starts_with(&opening) {
            call.operands.remove(index);
            call.pattern = format!("{opening}{})", vec!["@"; call.operands.len()].join(", "));
        }
        false
    });
    true
}

/// Puts one of a statement's blocks in its place.
fn unwrap_statement(block: &mut Block, cursor: &mut Cursor) -> bool {
    (0..block.len()).any(|position| {
        let mut inner = block[position].parts().1;
        inner.retain(|inner| !inner.is_empty());
        let Some(chosen) = cursor.among(inner.len()) else { return false };
        let statements = std::mem::take(inner[chosen]);
        block.splice(position..=position, statements);
        true
    })
}

fn remove_clause(statement: &mut Statement, cursor: &mut Cursor) -> bool {
    match statement {
        Statement::Switch { cases, .. } => cursor.remove_from(cases),
        Statement::Try { catches, .. } => cursor.remove_from(catches),
        _ => false,
    }
}

/// Replaces an expression by a plain value, or by a part of it that has the same type.
fn simplify(expression: &mut Expr, cursor: &mut Cursor) -> bool {
    fn nearest_of_type(expression: &Expr, ty: Type) -> Vec<&Expr> {
        let operands = expression.operands.iter();
        operands.flat_map(|it| if it.ty == ty { vec![it] } else { nearest_of_type(it, ty) }).collect()
    }

    if expression.is_pinned || *expression == plain(expression.ty) {
        return false;
    }
    let plain = plain(expression.ty);
    let mut replacements = vec![&plain];
    replacements.extend(nearest_of_type(expression, expression.ty));
    let Some(chosen) = cursor.among(replacements.len()) else { return false };
    *expression = Expr { is_pinned: false, ..replacements[chosen].clone() };
    true
}

/// Offers each block to `edit`, outer ones first, until it returns true.
fn any_block(program: &mut Program, edit: &mut dyn FnMut(&mut Block) -> bool) -> bool {
    fn visit(block: &mut Block, edit: &mut dyn FnMut(&mut Block) -> bool) -> bool {
        edit(block) || block.iter_mut().any(|statement| statement.parts().1.into_iter().any(|inner| visit(inner, edit)))
    }
    program.members().flat_map(|members| members.methods.iter_mut().rev()).any(|method| visit(&mut method.body, edit))
}

/// Offers each expression to `edit`, outer ones first, until it returns true.
fn any_expression(program: &mut Program, edit: &mut dyn FnMut(&mut Expr) -> bool) -> bool {
    fn visit(expression: &mut Expr, edit: &mut dyn FnMut(&mut Expr) -> bool) -> bool {
        edit(expression) || expression.operands.iter_mut().any(|operand| visit(operand, edit))
    }
    let in_members = program.members().any(|members| {
        let results = members.methods.iter_mut().filter_map(|method| method.result.as_mut());
        results.chain(members.fields.iter_mut().map(|field| &mut field.initial)).any(|root| visit(root, edit))
    });
    in_members
        || any_block(program, &mut |block| block.iter_mut().flat_map(|it| it.parts().0).any(|root| visit(root, edit)))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::generate;

    fn first_program_with(text: &str) -> Program {
        (0..).map(generate::program).find(|program| program.source("T").contains(text)).unwrap()
    }

    #[test]
    fn only_what_is_interesting_remains() {
        let has_switch = |program: &Program| Some(program.source("T").contains("switch ("));
        let mut reduced = reduce(first_program_with("switch ("), has_switch);
        let bodies: Vec<_> = reduced.members().flat_map(|it| &it.methods).map(|method| method.body.clone()).collect();
        assert_eq!(bodies, [[Statement::Switch { selector: plain(Type::Int), cases: vec![] }]]);
        assert!(reduced.members().all(|members| members.fields.is_empty()));
    }

    #[test]
    fn the_bounds_of_a_loop_stay() {
        let mut original = first_program_with(": for (long ");
        let mut headers = Vec::new();
        let mut collect = |program: &mut Program| {
            any_block(program, &mut |block| {
                for statement in block {
                    if let Statement::Loop(it) = statement {
                        headers.push((
                            it.test.pattern.clone(),
                            it.test.operands.first().map(|limit| limit.pattern.clone()),
                        ));
                    }
                }
                false
            })
        };
        collect(&mut original);
        let is_counted = |line: &str| line.contains(": for (") && !line.contains("Fuel");
        collect(&mut reduce(original, |program| Some(program.source("T").lines().any(is_counted))));
        let (kept, before) = headers.split_last().unwrap();
        assert!(before.contains(kept), "{kept:?} is not among {before:?}");
    }

    #[test]
    fn the_search_can_be_ended() {
        let original = generate::program(1);
        assert_eq!(reduce(original.clone(), |_| None), original);
    }
}
