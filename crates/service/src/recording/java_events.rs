//! The events that Java code writes. Each platform thread has an `EventWriter`, with room for the one event that it is writing.

use super::buffer::BUFFER;
use super::store;
use longship_vm::{ClassKey, FieldKey, Handle, MethodKey, Obj, Result, Root, Thread, Value};
use std::cell::{Cell, RefCell};

static WRITER: ClassKey = ClassKey::new("jdk/jfr/internal/event/EventWriter");
static NEW_WRITER: MethodKey = MethodKey::new(&WRITER, "<init>", "(JJJZZZ)V");
static START: FieldKey<i64> = FieldKey::new(&WRITER, "startPosition");
static CURRENT: FieldKey<i64> = FieldKey::new(&WRITER, "currentPosition");
static END: FieldKey<i64> = FieldKey::new(&WRITER, "maxPosition");
static THREAD_ID: FieldKey<i64> = FieldKey::new(&WRITER, "threadID");
static IS_VALID: FieldKey<bool> = FieldKey::new(&WRITER, "valid");
static PINS: FieldKey<bool> = FieldKey::new(&WRITER, "pinVirtualThread");
static IS_EXCLUDED: FieldKey<bool> = FieldKey::new(&WRITER, "excluded");

const USUAL_ROOM: usize = 4 << 10;

/// An event's size has 28 bits.
const MAX_ROOM: usize = 1 << 28;

struct Writer {
    object: Root,
    /// Java code writes to it by address.
    room: Vec<Cell<u8>>,
    /// In which the event was begun.
    epoch: u64,
}

thread_local! {
    static OWN: RefCell<Option<Writer>> = const { RefCell::new(None) };
}

impl Writer {
    fn start(&self) -> usize {
        self.room.as_ptr().expose_provenance()
    }

    /// Tells the object of the room, of which `used` bytes are written.
    fn point(&self, object: Obj<'_>, used: usize) {
        START.set(object, self.start() as i64);
        CURRENT.set(object, (self.start() + used) as i64);
        END.set(object, (self.start() + self.room.len()) as i64);
    }
}

/// For the start of each event.
pub(super) fn writer(thread: &mut Thread) -> Result<Handle> {
    if OWN.with_borrow(Option::is_none) {
        let unset = [Value::from(0_i64), 0_i64.into(), 0_i64.into(), true.into(), false.into(), false.into()];
        let object = NEW_WRITER.construct(thread, &unset)?.get(thread);
        let writer = Writer { object: Root::new(object), room: vec![Cell::new(0); USUAL_ROOM], epoch: 0 };
        writer.point(object, 0);
        OWN.set(Some(writer));
    }
    OWN.with_borrow_mut(|writer| {
        let writer = writer.as_mut().expect("it has just been made");
        let (object, id) = (writer.object.get(thread), thread.java_id());
        writer.epoch = store::epoch();
        THREAD_ID.set(object, id.number as i64);
        PINS.set(object, id.is_virtual);
        IS_EXCLUDED.set(object, super::is_excluded(id.number));
        Ok(thread.handle(object))
    })
}

pub(super) fn make_room(thread: &mut Thread, object: Handle, used: i32, more: i32) -> Result<()> {
    let (object, used) = (object.get(thread), used as usize);
    OWN.with_borrow_mut(|writer| match (writer, used.saturating_add(more as usize)) {
        (Some(writer), needed @ ..MAX_ROOM) => {
            writer.room.resize(needed.next_power_of_two().max(writer.room.len()), Cell::new(0));
            writer.point(object, used);
        }
        _ => IS_VALID.set(object, false),
    });
    Ok(())
}

/// Returns 0, or where to write the event again if its constants have gone to an earlier chunk.
pub(super) fn commit(thread: &mut Thread, end: i64) -> Result<i64> {
    let next = OWN.with_borrow_mut(|writer| {
        let Some(writer) = writer else { return 0 };
        let mut buffer = BUFFER.lock();
        if writer.epoch != store::epoch() {
            return writer.start() as i64;
        }
        let event = writer.room.get(..(end as usize).wrapping_sub(writer.start())).unwrap_or_default();
        buffer.batch.events.extend(event.iter().map(Cell::get));
        _ = thread.object().map(|object| buffer.thread(object));
        buffer.describe_loaders(thread);
        drop(buffer);
        if writer.room.len() > 16 * USUAL_ROOM {
            writer.room = vec![Cell::new(0); USUAL_ROOM];
        }
        writer.point(writer.object.get(thread), 0);
        0
    });
    store::relieve(thread);
    Ok(next)
}

pub(super) fn end_thread() {
    OWN.take();
}
