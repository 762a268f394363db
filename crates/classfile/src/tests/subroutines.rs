use super::{decode, decode_in};
use crate::builder::{ClassBuilder, CodeSpec};
use crate::{Body, Instruction, Position};

const JSR: u8 = 0xA8;
const RET: u8 = 0xA9;
const ASTORE_0: u8 = 0x4B;
const ASTORE_1: u8 = 0x4C;
const RETURN: u8 = 0xB1;
const ATHROW: u8 = 0xBF;

fn expand(bytes: &[u8], handlers: &[[u16; 4]]) -> Body {
    decode("()V", CodeSpec { handlers, ..CodeSpec::new(2, 2, bytes) }).unwrap()
}

/// The bytecode indices that a run passes through, taking no conditional branch.
fn run(body: &Body) -> Vec<u16> {
    let next = |&position: &Position| match body[position] {
        Instruction::Throw => body.handlers_at(position).next().map(|handler| handler.target),
        _ => body.successors(position).next(),
    };
    let mut path: Vec<_> = std::iter::successors(Some(Position(0)), next).take(100).map(|p| body.bci(p)).collect();
    path.dedup();
    path
}

#[test]
fn each_call_returns_to_its_own_caller() {
    let body = expand(&[JSR, 0, 7, JSR, 0, 4, RETURN, ASTORE_0, JSR, 0, 5, RET, 0, ASTORE_1, RET, 1], &[]);
    assert_eq!(run(&body), [0, 7, 8, 13, 14, 11, 3, 7, 8, 13, 14, 11, 6]);
}

#[test]
fn one_ret_can_leave_two_subroutines() {
    let body = expand(&[JSR, 0, 4, RETURN, ASTORE_0, JSR, 0, 4, RETURN, ASTORE_1, RET, 0], &[]);
    assert_eq!(run(&body), [0, 4, 5, 9, 10, 3]);
}

#[test]
fn a_handler_inside_a_subroutine_is_copied() {
    let body = expand(&[JSR, 0, 7, JSR, 0, 4, RETURN, ASTORE_0, 0x01, ATHROW, 0x57, RET, 0], &[[8, 10, 10, 0]]);
    assert_eq!(run(&body), [0, 7, 8, 9, 10, 11, 3, 7, 8, 9, 10, 11, 6]);
}

#[test]
fn a_handler_around_a_subroutine_is_shared() {
    let body = expand(&[JSR, 0, 4, RETURN, ASTORE_0, 0x01, ATHROW, 0x57, RETURN], &[[0, 7, 7, 0]]);
    assert_eq!(run(&body), [0, 4, 5, 6, 7, 8]);
    assert_eq!(body.handlers[0].target, body.handlers[1].target);
}

#[test]
fn a_subroutine_can_fall_back_into_the_loop_that_calls_it() {
    let body = expand(&[0xA7, 0, 4, ASTORE_0, JSR, 0xFF, 0xFF], &[]);
    assert_eq!(run(&body)[..6], [0, 4, 3, 4, 3, 4]);
}

#[test]
fn misuse_is_refused() {
    let message = |bytes: &[u8]| decode("()V", CodeSpec::new(1, 2, bytes)).unwrap_err().message;
    assert!(message(&[RET, 0]).starts_with("Illegal return"));
    assert!(message(&[JSR, 0, 4, RETURN, ASTORE_0, RET, 1]).starts_with("Illegal return"));
    assert!(message(&[JSR, 0, 4, RETURN, ASTORE_0, JSR, 0xFF, 0xFF, RET, 0]).starts_with("Recursive"));
    let doubling = [ASTORE_0, JSR, 0, 8, JSR, 0, 5, RET, 0].repeat(40);
    assert!(message(&[&[JSR, 0, 4, RETURN], &doubling[..], &[ASTORE_0, RET, 0]].concat()).ends_with("too complex"));
    let modern = decode_in(ClassBuilder::new("T"), "()V", CodeSpec::new(1, 0, &[JSR, 0, 3, RETURN]));
    assert!(modern.unwrap_err().message.contains("version 51"));
}
