//! The memory accesses of `Unsafe`. A place is an object and an offset in it, or null and an absolute address.
//!
//! The library vouches for every place that it passes: that is the contract of `Unsafe`, on which each unsafe block here
//! rests. No safepoint lies between forming an address and using it.

use crate::natives::builtin::builtin;
use longship_vm::lang::names;
use longship_vm::{Access, Handle, NativeMethod, Obj, Primitive, Result, Thread, ValuePlace};
use std::sync::atomic::Ordering::{Acquire, Release, SeqCst};
use std::sync::atomic::{AtomicU32, AtomicU64, fence};

/// A copy or a fill polls after this many bytes. It is a multiple of every element's size.
const STEP: usize = 2 << 20;

pub(crate) fn find(class: &str, name: &str) -> Option<NativeMethod> {
    if class != "jdk/internal/misc/Unsafe" {
        return None;
    }
    if let Some(name) = name.strip_suffix("Volatile") {
        return find_accessor::<true>(name);
    }
    Some(match name {
        "compareAndExchangeInt" => builtin(compare_and_exchange::<i32>),
        "compareAndExchangeLong" => builtin(compare_and_exchange::<i64>),
        "compareAndExchangeReference" => builtin(compare_and_exchange_reference),
        "compareAndSetInt" => builtin(compare_and_set::<i32>),
        "compareAndSetLong" => builtin(compare_and_set::<i64>),
        "compareAndSetReference" => builtin(compare_and_set_reference),
        "getUncompressedObject" => builtin(get_uncompressed),
        // `UnsafeConstants` gives no size for a cache line, so the library refuses before it gets here.
        "writeback0" | "writebackPreSync0" | "writebackPostSync0" => {
            &|thread, _| Err(thread.throw_new("java/lang/UnsupportedOperationException", "writebackMemory not enabled!"))
        }
        "fullFence" => builtin(full_fence),
        "allocateMemory0" => builtin(|thread: &mut Thread, this: Handle, size: i64| reallocate(thread, this, 0, size)),
        "reallocateMemory0" => builtin(reallocate),
        "freeMemory0" => builtin(free),
        "setMemory0" => builtin(fill),
        "copyMemory0" => builtin(copy),
        "copySwapMemory0" => builtin(copy_swapping),
        _ => return find_accessor::<false>(name),
    })
}

fn find_accessor<const VOLATILE: bool>(name: &str) -> Option<NativeMethod> {
    macro_rules! accessor {
        ($type:ty) => {
            if name.starts_with("get") { builtin(get::<$type, VOLATILE>) } else { builtin(put::<$type, VOLATILE>) }
        };
    }
    Some(match name.strip_prefix("get").or(name.strip_prefix("put"))? {
        "Boolean" => accessor!(bool),
        "Byte" => accessor!(i8),
        "Char" => accessor!(u16),
        "Short" => accessor!(i16),
        "Int" => accessor!(i32),
        "Long" => accessor!(i64),
        "Float" => accessor!(f32),
        "Double" => accessor!(f64),
        "Reference" if name.starts_with("get") => builtin(get_reference::<VOLATILE>),
        "Reference" => builtin(put_reference::<VOLATILE>),
        _ => return None,
    })
}

#[inline]
fn place(thread: &Thread, base: Option<Handle>, offset: i64) -> *mut u8 {
    base.map_or(0, |base| base.get(thread).address()).wrapping_add(offset as usize) as *mut u8
}

/// Runs an access that owns nothing. Outside the heap it may be to a mapped file that has become too short.
#[inline]
fn guarded<R: Copy>(thread: &mut Thread, is_in_heap: bool, access: impl Fn() -> R) -> Result<R> {
    // SAFETY: the accesses in this file use only pointers and numbers.
    if is_in_heap { Ok(access()) } else { unsafe { thread.access_mapped(access) } }
}

/// A plain access may be unaligned. An aligned one is a single instruction, so a volatile one needs only the fences.
fn get<T: Primitive, const VOLATILE: bool>(
    thread: &mut Thread,
    _: Handle,
    base: Option<Handle>,
    offset: i64,
) -> Result<T> {
    let place = place(thread, base, offset);
    // SAFETY: the library vouches for a value of this size there.
    let bits = guarded(thread, base.is_some(), || unsafe {
        match size_of::<T>() {
            1 => place.read().into(),
            2 => place.cast::<u16>().read_unaligned().into(),
            4 => place.cast::<u32>().read_unaligned().into(),
            _ => place.cast::<u64>().read_unaligned(),
        }
    })?;
    if VOLATILE {
        fence(Acquire);
    }
    Ok(T::from_bits(bits))
}

fn put<T: Primitive, const VOLATILE: bool>(
    thread: &mut Thread,
    _: Handle,
    base: Option<Handle>,
    offset: i64,
    value: T,
) -> Result<()> {
    if VOLATILE {
        fence(Release);
    }
    let place = place(thread, base, offset);
    // SAFETY: the library vouches for a value of this size there.
    guarded(thread, base.is_some(), || unsafe { place.cast::<T>().write_unaligned(value) })?;
    if VOLATILE {
        fence(SeqCst);
    }
    Ok(())
}

/// For `int` and `long`; the library builds the narrower ones from these.
fn compare_and_exchange<T: Primitive>(
    thread: &mut Thread,
    _: Handle,
    base: Option<Handle>,
    offset: i64,
    expected: T,
    value: T,
) -> Result<T> {
    let (place, expected, value) = (place(thread, base, offset), expected.to_stored(), value.to_stored());
    let exchange = || {
        if size_of::<T>() == size_of::<u32>() {
            // SAFETY: the library vouches for an aligned `int` there.
            let cell = unsafe { AtomicU32::from_ptr(place.cast()) };
            cell.compare_exchange(expected as u32, value as u32, SeqCst, SeqCst).unwrap_or_else(|seen| seen).into()
        } else {
            // SAFETY: the library vouches for an aligned `long` there.
            let cell = unsafe { AtomicU64::from_ptr(place.cast()) };
            cell.compare_exchange(expected, value, SeqCst, SeqCst).unwrap_or_else(|seen| seen)
        }
    };
    guarded(thread, base.is_some(), exchange).map(T::from_bits)
}

fn compare_and_set<T: Primitive + Eq>(
    thread: &mut Thread,
    this: Handle,
    base: Option<Handle>,
    offset: i64,
    expected: T,
    value: T,
) -> Result<bool> {
    Ok(compare_and_exchange(thread, this, base, offset, expected, value)? == expected)
}

const fn access(is_volatile: bool) -> Access {
    if is_volatile { Access::Volatile } else { Access::Plain }
}

fn object(thread: &Thread, handle: Option<Handle>) -> Option<Obj<'_>> {
    handle.map(|handle| handle.get(thread))
}

/// The collector knows of no reference outside the heap, so here and below a null base throws.
fn get_reference<const VOLATILE: bool>(
    thread: &mut Thread,
    _: Handle,
    base: Handle,
    offset: i64,
) -> Result<Option<Handle>> {
    if let Some(place) = base.get(thread).value_place(offset as usize) {
        return place.load(thread, base);
    }
    // SAFETY: the library vouches for a reference there, and it gets a handle at once.
    Ok(thread.nullable_handle(unsafe { base.get(thread).load(offset as usize, access(VOLATILE)) }))
}

fn get_uncompressed(thread: &mut Thread, _: Handle, address: i64) -> Result<Option<Handle>> {
    // SAFETY: the library vouches for a word there that the collector keeps current, such as a JNI reference's.
    Ok(unsafe { thread.handle_to_address((address as *const usize).read()) })
}

fn put_reference<const VOLATILE: bool>(
    thread: &mut Thread,
    _: Handle,
    base: Handle,
    offset: i64,
    value: Option<Handle>,
) -> Result<()> {
    match place_for(thread, base, offset, value)? {
        Some(place) => {
            place.store(base.get(thread), object(thread, value));
            if VOLATILE {
                std::sync::atomic::fence(std::sync::atomic::Ordering::SeqCst);
            }
        }
        // SAFETY: the library vouches for a reference there that admits the value.
        None => unsafe { base.get(thread).store(offset as usize, object(thread, value), access(VOLATILE)) },
    }
    Ok(())
}

/// Where `value` is to go, if that is flat or null-restricted. Throws if it refuses the value.
fn place_for(thread: &mut Thread, base: Handle, offset: i64, value: Option<Handle>) -> Result<Option<ValuePlace>> {
    let place = base.get(thread).value_place(offset as usize);
    if place.is_none_or(|place| place.admits(object(thread, value))) {
        Ok(place)
    } else {
        Err(thread.throw_null_refusal())
    }
}

fn compare_and_exchange_reference(
    thread: &mut Thread,
    _: Handle,
    base: Handle,
    offset: i64,
    expected: Option<Handle>,
    value: Option<Handle>,
) -> Result<Option<Handle>> {
    let place = place_for(thread, base, offset, value)?;
    let (base, expected, value) = (base.get(thread), object(thread, expected), object(thread, value));
    Ok(thread.nullable_handle(match place {
        Some(place) => place.compare_exchange(thread, base, expected, value),
        // SAFETY: the library vouches for a reference there that admits the value.
        None => unsafe { base.exchange_if_same(offset as usize, expected, value) },
    }))
}

fn compare_and_set_reference(
    thread: &mut Thread,
    this: Handle,
    base: Handle,
    offset: i64,
    expected: Option<Handle>,
    value: Option<Handle>,
) -> Result<bool> {
    let seen = compare_and_exchange_reference(thread, this, base, offset, expected, value)?;
    Ok(Obj::are_same(object(thread, seen), object(thread, expected)))
}

fn full_fence(_: &mut Thread, _: Handle) -> Result<()> {
    fence(SeqCst);
    Ok(())
}

/// Gives 0 when there is no memory, and the library throws.
fn reallocate(_: &mut Thread, _: Handle, address: i64, size: i64) -> Result<i64> {
    // SAFETY: the library vouches that the address is 0 or one that this function gave.
    Ok(unsafe { libc::realloc(address as *mut libc::c_void, size as usize) } as i64)
}

fn free(_: &mut Thread, _: Handle, address: i64) -> Result<()> {
    // SAFETY: the library vouches that the address is one that `reallocate` gave.
    unsafe { libc::free(address as *mut libc::c_void) };
    Ok(())
}

fn fill(thread: &mut Thread, _: Handle, base: Option<Handle>, offset: i64, size: i64, value: i8) -> Result<()> {
    thread.in_steps(size as usize, STEP, false, |thread, part| {
        let place = place(thread, base, offset).wrapping_add(part.start);
        // SAFETY: the library vouches for that many bytes there, none of them part of a reference.
        guarded(thread, base.is_some(), || unsafe { place.write_bytes(value as u8, part.len()) })
    })
}

fn copy(
    thread: &mut Thread,
    _: Handle,
    source: Option<Handle>,
    from: i64,
    target: Option<Handle>,
    to: i64,
    size: i64,
) -> Result<()> {
    let places = |thread: &Thread| [place(thread, source, from), place(thread, target, to)];
    let is_backwards = (1..size as usize).contains(&places(thread)[1].addr().wrapping_sub(places(thread)[0].addr()));
    thread.in_steps(size as usize, STEP, is_backwards, |thread, part| {
        let [from, to] = places(thread).map(|place| place.wrapping_add(part.start));
        // SAFETY: the library vouches for that many bytes at both places, none of them part of a reference.
        guarded(thread, source.is_some() && target.is_some(), || unsafe { from.copy_to(to, part.len()) })
    })
}

#[expect(clippy::too_many_arguments, reason = "the Java method has them")]
fn copy_swapping(
    thread: &mut Thread,
    this: Handle,
    source: Option<Handle>,
    from: i64,
    target: Option<Handle>,
    to: i64,
    size: i64,
    element_size: i64,
) -> Result<()> {
    if !matches!(element_size, 2 | 4 | 8) {
        return Err(thread.throw_plain(names::ILLEGAL_ARGUMENT));
    }
    copy(thread, this, source, from, target, to, size)?;
    thread.in_steps(size as usize, STEP, false, |thread, part| {
        // SAFETY: these are bytes that were just written.
        let copied = unsafe { std::slice::from_raw_parts_mut(place(thread, target, to).add(part.start), part.len()) };
        copied.chunks_exact_mut(element_size as usize).for_each(<[u8]>::reverse);
        Ok(())
    })
}
