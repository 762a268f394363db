use super::decode;
use crate::builder::CodeSpec;
use crate::*;

fn live(body: &Body) -> Vec<Vec<usize>> {
    let liveness = Liveness::new(body);
    body.positions().map(|position| liveness.live_at(position).iter().collect()).collect()
}

/// Each frame as `locals|stack`.
fn frames(body: &Body) -> Vec<String> {
    let letters = |slots: &[Option<Kind>]| -> String {
        slots.iter().map(|slot| slot.map_or('.', |kind| kind.descriptor_byte().into())).collect()
    };
    let kinds = SlotKinds::new(body);
    body.positions().map(|p| kinds.at(p)).map(|f| format!("{}|{}", letters(&f.locals), letters(&f.stack))).collect()
}

#[test]
fn a_loop_keeps_locals_live_and_merges_kinds() {
    // while (a != 0) b = null;
    let body = decode("(II)V", CodeSpec::new(1, 2, &[0x1A, 0x99, 0, 8, 0x01, 0x4C, 0xA7, 0xFF, 0xFA, 0xB1])).unwrap();
    assert_eq!(live(&body), [&[0][..], &[0], &[0], &[0], &[0], &[]]);
    assert_eq!(frames(&body), ["I.|", "I.|I", "I.|", "I.|L", "IL|", "I.|"]);
}

#[test]
fn a_handler_sees_the_states_before_the_instructions_of_its_range() {
    // aconst_null, astore_0, aconst_null, astore_1, return; handler: aload_0, athrow
    let code = CodeSpec::new(2, 2, &[0x01, 0x4B, 0x01, 0x4C, 0xB1, 0x2A, 0xBF]);
    let body = decode("([II)V", CodeSpec { handlers: &[[1, 4, 5, 0]], ..code }).unwrap();
    assert_eq!(live(&body), [&[0][..], &[0], &[0], &[0], &[], &[0], &[]]);
    assert_eq!(frames(&body)[5], "LI|L");
}

#[test]
fn longs_take_two_slots() {
    // lload_0, iconst_0, dup_x2, istore_1, return
    let body = decode("(J)V", CodeSpec::new(4, 2, &[0x1E, 0x03, 0x5B, 0x3C, 0xB1])).unwrap();
    assert_eq!(live(&body)[0], [0]);
    assert_eq!(frames(&body), ["J.|", "J.|J.", "J.|J.I", "J.|IJ.I", ".I|IJ."]);
}

#[test]
fn locks_must_be_paired_on_every_path() {
    let pairs = |code: &[u8], handlers: &[[u16; 4]]| {
        let body = decode("(Ljava/lang/Object;)V", CodeSpec { handlers, ..CodeSpec::new(2, 1, code) }).unwrap();
        body.pairs_its_locks(|handler| handler.catch_type.is_none())
    };
    // aload_0, monitorenter, aload_0, arraylength, pop, aload_0, monitorexit, return; handler: aload_0, monitorexit, athrow
    let block = [0x2A, 0xC2, 0x2A, 0xBE, 0x57, 0x2A, 0xC3, 0xB1, 0x2A, 0xC3, 0xBF];
    assert!(pairs(&block, &[[2, 7, 8, 0], [8, 10, 8, 0]]));
    assert!(!pairs(&block, &[]), "an exception leaves the lock held");
    assert!(!pairs(&[0x2A, 0xC2, 0xB1], &[]), "a return leaves it held");
    assert!(!pairs(&[0x2A, 0xC3, 0xB1], &[]), "it was never taken");
    assert!(!pairs(&[0x2A, 0xC2, 0xA7, 0xFF, 0xFE], &[]), "a loop takes it again and again");
}
