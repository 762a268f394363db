//! Expressions that recurse or use `invokedynamic`: lambdas, string concatenation and switches on types.

use super::Generator;
use super::expressions::{Request, is_promoted};
use crate::program::{ClassName, Expr, Type};

impl Generator {
    /// Calls with operands of these types, if the method can afford the cost, and casts the result to the type that is wanted.
    fn costly(
        &mut self,
        cost: u64,
        result: Type,
        pattern: &str,
        operands: &[Type],
        (ty, depth): Request,
    ) -> Option<Expr> {
        if !is_promoted(ty) || !self.can_afford(cost) {
            return None;
        }
        self.spend(cost);
        let operands: Vec<_> = operands.iter().map(|&operand| self.expression(operand, depth)).collect();
        Some(Expr::new(result, pattern, operands).cast(ty))
    }

    pub(super) fn lambda_call(&mut self, request: Request) -> Option<Expr> {
        self.costly(30, Type::Long, "combine(@, @, @, @)", &[Type::Int, Type::Long, Type::Long, Type::BASE], request)
    }

    /// Only types whose text the language fixes take part.
    pub(super) fn concatenation(&mut self, request: Request) -> Option<Expr> {
        let parts = [(); 2].map(|()| self.pick(&[Type::Boolean, Type::Char, Type::Int, Type::Long]));
        let pattern = self.pick(&[
            r#"("" + @ + ':' + @).hashCode()"#,
            r#"new StringBuilder("<").append(@).append(':').append(@).toString().hashCode()"#,
            r#"new StringBuilder().append(@).append(" and ").append(@).toString().hashCode()"#,
        ]);
        self.costly(100, Type::Int, pattern, &parts, request)
    }

    pub(super) fn type_switch(&mut self, request: Request) -> Option<Expr> {
        self.costly(40, Type::Int, "classify(@, @)", &[Type::Object, Type::Int], request)
    }

    pub(super) fn recursion(&mut self, request: Request) -> Option<Expr> {
        let operands = [Type::Int, Type::Long, Type::Int, Type::Instance(ClassName::Shape)];
        self.costly(140, Type::Long, "descend(@ & 7, @, @, @)", &operands, request)
    }
}
