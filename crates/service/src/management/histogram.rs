//! What fills the heap, by class, in the format of HotSpot's `jmap -histo`.

use longship_vm::{Class, Result, Thread, vm};
use rustc_hash::FxHashMap;
use std::cmp::Reverse;

fn name_of(class: &Class) -> String {
    match class.module().description() {
        Some(module) => match &module.version {
            Some(version) => format!("{class} ({}@{version})", module.name),
            None => format!("{class} ({})", module.name),
        },
        None => class.to_string(),
    }
}

pub(super) fn take(thread: &mut Thread) -> Result<String> {
    let rows = vm().threads.inspect(thread, |world| {
        let mut by_class = FxHashMap::default();
        let walk = world.for_each_object(|object| {
            let class = object.class();
            let (_, count, bytes) = by_class.entry(std::ptr::from_ref(class)).or_insert_with(|| (name_of(class), 0, 0));
            (*count, *bytes) = (*count + 1, *bytes + object.size());
        });
        walk.map(|()| by_class.into_values().collect::<Vec<(String, usize, usize)>>())
    });
    let mut rows = rows.map_err(|error| thread.throw_out_of_memory(&format!("cannot walk the heap: {error}")))?;
    rows.sort_by_cached_key(|(name, _, bytes)| (Reverse(*bytes), name.clone()));
    let mut text = format!(" num     #instances         #bytes  class name (module)\n{}\n", "-".repeat(55));
    for (rank, (name, count, bytes)) in (1..).zip(&rows) {
        text += &format!("{rank:4}: {count:13} {bytes:14}  {name}\n");
    }
    let (count, bytes) = rows.iter().fold((0, 0), |(count, bytes), row| (count + row.1, bytes + row.2));
    Ok(text + &format!("Total {count:13} {bytes:14}\n"))
}
