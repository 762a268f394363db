//! The beans for memory, its pools and their managers.

use longship_classfile::Kind;
use longship_jdk::natives::builtin::builtin;
use longship_vm::lang::known::OBJECT;
use longship_vm::lang::{boxing, string};
use longship_vm::{
    ClassKey, Collection, Collector, FieldKey, Handle, MethodKey, NativeMethod, Obj, Occupancy, Reference, Result,
    Root, Thread, Value, vm,
};
use std::sync::OnceLock;

static USAGE: ClassKey = ClassKey::new("java/lang/management/MemoryUsage");
static NEW_USAGE: MethodKey = MethodKey::new(&USAGE, "<init>", "(JJJJ)V");
static POOL_BEAN: ClassKey = ClassKey::new("java/lang/management/MemoryPoolMXBean");
static MANAGER_BEAN: ClassKey = ClassKey::new("java/lang/management/MemoryManagerMXBean");
static POOL: ClassKey = ClassKey::new("sun/management/MemoryPoolImpl");
static NEW_POOL: MethodKey = MethodKey::new(&POOL, "<init>", "(Ljava/lang/String;ZJJ)V");
static POOL_NAME: FieldKey<Reference> = FieldKey::new(&POOL, "name");
static MANAGER: ClassKey = ClassKey::new("sun/management/MemoryManagerImpl");
static NEW_MANAGER: MethodKey = MethodKey::new(&MANAGER, "<init>", "(Ljava/lang/String;)V");
static MANAGER_NAME: FieldKey<Reference> = FieldKey::new(&MANAGER, "name");
static PLAIN_COLLECTOR: ClassKey = ClassKey::new("sun/management/GarbageCollectorImpl");
static NEW_PLAIN_COLLECTOR: MethodKey = MethodKey::new(&PLAIN_COLLECTOR, "<init>", "(Ljava/lang/String;)V");
pub(super) static COLLECTOR: ClassKey = ClassKey::new("com/sun/management/internal/GarbageCollectorExtImpl");
static NEW_COLLECTOR: MethodKey = MethodKey::new(&COLLECTOR, "<init>", "(Ljava/lang/String;)V");
static INFO: ClassKey = ClassKey::new("com/sun/management/GcInfo");
static NEW_INFO: MethodKey = MethodKey::new(
    &INFO,
    "<init>",
    "(Lcom/sun/management/internal/GcInfoBuilder;JJJ[Ljava/lang/management/MemoryUsage;\
     [Ljava/lang/management/MemoryUsage;[Ljava/lang/Object;)V",
);

/// What the library takes for a size that is not defined, and for a threshold that is not supported.
const UNDEFINED: i64 = -1;

#[derive(Copy, Clone, PartialEq, Eq)]
pub(super) enum Pool {
    Code,
    Metadata,
    Eden,
    Survivor,
    Old,
}

#[derive(Copy, Clone, PartialEq, Eq)]
pub(super) enum Manager {
    Code,
    Metadata,
    Collector(Collector),
}

pub(super) const POOLS: [Pool; 5] = [Pool::Code, Pool::Metadata, Pool::Eden, Pool::Survivor, Pool::Old];
/// The library lists collectors by the hashes of their names. These come in the order of G1's, on which programs rely.
const MANAGERS: [(Manager, &str); 5] = [
    (Manager::Code, "CodeCacheManager"),
    (Manager::Metadata, "Metaspace Manager"),
    (Manager::Collector(Collector::Young), "Regional Young Generation"),
    (Manager::Collector(Collector::Concurrent), "Regional Concurrent GC"),
    (Manager::Collector(Collector::Full), "Regional Old Generation"),
];

#[derive(Copy, Clone)]
pub(super) struct Usage {
    initial: usize,
    pub used: usize,
    committed: usize,
    max: Option<usize>,
}

impl Usage {
    pub fn to_java(self, thread: &mut Thread) -> Result<Handle> {
        let max = self.max.map_or(UNDEFINED, |max| max as i64);
        let sizes = [self.initial as i64, self.used as i64, self.committed as i64, max];
        NEW_USAGE.construct(thread, &sizes.map(Value::from))
    }
}

/// The one bean that stands for something. Two threads may each make one, and the first to finish wins.
fn bean(
    thread: &mut Thread,
    cell: &OnceLock<Root>,
    make: impl FnOnce(&mut Thread) -> Result<Handle>,
) -> Result<Handle> {
    if let Some(bean) = cell.get() {
        return Ok(bean.handle(thread));
    }
    let made = make(thread)?;
    Ok(cell.get_or_init(|| Root::new(made.get(thread))).handle(thread))
}

impl Pool {
    /// Monitoring tools know pools by these names.
    fn name(self) -> &'static str {
        ["CodeCache", "Metaspace", "Eden Space", "Survivor Space", "Tenured Gen"][self as usize]
    }

    pub fn of(bean: Obj<'_>) -> Self {
        let name = POOL_NAME.get(bean).map(string::to_text).unwrap_or_default();
        POOLS.into_iter().find(|pool| pool.name() == name).expect("only the VM makes pools")
    }

    fn is_heap(self) -> bool {
        matches!(self, Self::Eden | Self::Survivor | Self::Old)
    }

    fn bean(self, thread: &mut Thread) -> Result<Handle> {
        static BEANS: [OnceLock<Root>; POOLS.len()] = [const { OnceLock::new() }; POOLS.len()];
        bean(thread, &BEANS[self as usize], |thread| {
            let (name, threshold) =
                (thread.new_string(self.name())?, |is_supported| Value::from(if is_supported { 0 } else { UNDEFINED }));
            let (of_use, after_collection) =
                (threshold(self == Self::Old || !self.is_heap()), threshold(self == Self::Old));
            NEW_POOL.construct(thread, &[name.into(), self.is_heap().into(), of_use, after_collection])
        })
    }

    /// The heap's pools share one limit, and whatever the others do not use is eden's.
    pub fn usage(self, heap: Occupancy) -> Usage {
        let (used, max) = match self {
            Self::Eden => (heap.eden, None),
            Self::Survivor => (heap.survivors, None),
            Self::Old => (heap.old, Some(vm().heap.max_bytes())),
            Self::Code => (vm().code_usage().used, vm().code_usage().max),
            Self::Metadata => (vm().metadata_usage().used, vm().metadata_usage().max),
        };
        // The JDK's own classes are loaded even past the limit on metadata, but the library refuses such figures.
        let used = used.min(max.unwrap_or(usize::MAX));
        let spare = if self == Self::Eden { heap.committed.saturating_sub(heap.used()) } else { 0 };
        Usage { initial: 0, used, committed: used + spare, max }
    }
}

impl Manager {
    fn index(self) -> usize {
        MANAGERS.iter().position(|&(manager, _)| manager == self).expect("all are listed")
    }

    pub fn name(self) -> &'static str {
        MANAGERS[self.index()].1
    }

    fn of(bean: Obj<'_>) -> Self {
        let name = MANAGER_NAME.get(bean).map(string::to_text).unwrap_or_default();
        MANAGERS.into_iter().find(|&(_, known)| known == name).expect("only the VM makes managers").0
    }

    fn manages(self, pool: Pool) -> bool {
        match self {
            Self::Code => pool == Pool::Code,
            Self::Metadata => pool == Pool::Metadata,
            Self::Collector(_) => pool.is_heap(),
        }
    }

    pub fn bean(self, thread: &mut Thread) -> Result<Handle> {
        static BEANS: [OnceLock<Root>; MANAGERS.len()] = [const { OnceLock::new() }; MANAGERS.len()];
        bean(thread, &BEANS[self.index()], |thread| {
            let constructor = match self {
                Self::Code | Self::Metadata => &NEW_MANAGER,
                // The module `jdk.management` need not be there.
                _ if COLLECTOR.load(thread).map_err(|thrown| thread.catch(thrown)).is_ok() => &NEW_COLLECTOR,
                _ => &NEW_PLAIN_COLLECTOR,
            };
            let name = thread.new_string(self.name())?;
            constructor.construct(thread, &[name.into()])
        })
    }
}

pub(super) fn find(class: &str, name: &str) -> Option<NativeMethod> {
    Some(match (class, name) {
        ("MemoryImpl", "getMemoryPools0") => builtin(|thread: &mut Thread| pool_beans(thread, |_| true)),
        ("MemoryImpl", "getMemoryManagers0") => builtin(|thread: &mut Thread| manager_beans(thread, |_| true)),
        ("MemoryImpl", "getMemoryUsage0") => builtin(total_usage),
        ("MemoryImpl", "setVerboseGC") => builtin(|_: &mut Thread, _: Handle, is_verbose: bool| {
            vm().set_prints_collections(is_verbose);
            Ok(())
        }),
        ("MemoryManagerImpl", "getMemoryPools0") => builtin(|thread: &mut Thread, this: Handle| {
            let manager = Manager::of(this.get(thread));
            pool_beans(thread, |pool| manager.manages(pool))
        }),
        ("MemoryPoolImpl", "getMemoryManagers0") => builtin(|thread: &mut Thread, this: Handle| {
            let pool = Pool::of(this.get(thread));
            manager_beans(thread, |manager| manager.manages(pool))
        }),
        ("MemoryPoolImpl", "getUsage0") => builtin(|thread: &mut Thread, this: Handle| {
            Pool::of(this.get(thread)).usage(vm().heap.occupancy()).to_java(thread)
        }),
        ("MemoryPoolImpl", "getPeakUsage0") => builtin(peak_usage),
        ("MemoryPoolImpl", "resetPeakUsage0") => builtin(reset_peak_usage),
        ("MemoryPoolImpl", "getCollectionUsage0") => builtin(usage_after_collection),
        ("GarbageCollectorImpl", "getCollectionCount") => builtin(|thread: &mut Thread, this: Handle| {
            Ok(last_collection(this.get(thread)).map_or(0, |last| last.ordinal as i64))
        }),
        ("GarbageCollectorImpl", "getCollectionTime") => builtin(|thread: &mut Thread, this: Handle| {
            Ok(vm().heap.journal.totals(collector_of(this.get(thread))).time.as_millis() as i64)
        }),
        ("GcInfoBuilder", "getNumGcExtAttributes") => &|_, _| Ok(1.into()),
        ("GcInfoBuilder", "fillGcAttributeInfo") => builtin(describe_extra_attribute),
        ("GcInfoBuilder", "getLastGcInfo0") => builtin(
            |thread: &mut Thread,
             builder: Handle,
             collector: Handle,
             _: i32,
             _: Handle,
             _: Handle,
             _: Handle,
             _: Handle| {
                last_collection(collector.get(thread)).map(|last| describe(thread, builder, &last)).transpose()
            },
        ),
        _ => return None,
    })
}

fn pool_beans(thread: &mut Thread, is_wanted: impl Fn(Pool) -> bool) -> Result<Handle> {
    let (class, pools) = (POOL_BEAN.load(thread)?, Vec::from_iter(POOLS.into_iter().filter(|&pool| is_wanted(pool))));
    thread.new_reference_array(class, pools, |thread, pool| pool.bean(thread).map(Some))
}

fn manager_beans(thread: &mut Thread, is_wanted: impl Fn(Manager) -> bool) -> Result<Handle> {
    let (class, managers) = (
        MANAGER_BEAN.load(thread)?,
        Vec::from_iter(MANAGERS.into_iter().map(|(it, _)| it).filter(|&it| is_wanted(it))),
    );
    thread.new_reference_array(class, managers, |thread, manager| manager.bean(thread).map(Some))
}

fn total_usage(thread: &mut Thread, _: Handle, of_heap: bool) -> Result<Handle> {
    let usage = if of_heap {
        let (heap, now) = (&vm().heap, vm().heap.occupancy());
        Usage { initial: heap.initial_bytes(), used: now.used(), committed: now.committed, max: Some(heap.max_bytes()) }
    } else {
        let [code, metadata] = [Pool::Code, Pool::Metadata].map(|pool| pool.usage(Occupancy::default()));
        let used = code.used + metadata.used;
        Usage {
            initial: 0,
            used,
            committed: used,
            max: code.max.zip(metadata.max).map(|(code, rest)| code.saturating_add(rest).min(i64::MAX as usize)),
        }
    };
    usage.to_java(thread)
}

/// The pools outside the heap hardly shrink, and give their current use.
fn peak_usage(thread: &mut Thread, this: Handle) -> Result<Handle> {
    let peak = vm().heap.journal.with_peak(|peak| peak.max(vm().heap.occupancy()));
    Pool::of(this.get(thread)).usage(peak).to_java(thread)
}

fn reset_peak_usage(thread: &mut Thread, this: Handle) -> Result<()> {
    vm().heap.journal.with_peak(|peak| match Pool::of(this.get(thread)) {
        Pool::Eden => peak.eden = 0,
        Pool::Survivor => peak.survivors = 0,
        Pool::Old => peak.old = 0,
        Pool::Code | Pool::Metadata => {}
    });
    Ok(())
}

fn usage_after_collection(thread: &mut Thread, this: Handle) -> Result<Option<Handle>> {
    let (pool, journal) = (Pool::of(this.get(thread)), &vm().heap.journal);
    let last = if pool == Pool::Old { journal.last_of_old() } else { journal.last() };
    let usage = pool.usage(last.map(|last| last.after).unwrap_or_default());
    pool.is_heap().then(|| usage.to_java(thread)).transpose()
}

pub(super) fn collector_of(bean: Obj<'_>) -> Collector {
    let Manager::Collector(collector) = Manager::of(bean) else { unreachable!("the method is a collector's") };
    collector
}

fn last_collection(collector: Obj<'_>) -> Option<Collection> {
    vm().heap.journal.totals(collector_of(collector)).last
}

/// A `GcInfo` has one attribute beyond the standard ones, as on HotSpot.
fn describe_extra_attribute(
    thread: &mut Thread,
    _builder: Handle,
    _collector: Handle,
    _count: i32,
    names: Handle,
    types: Handle,
    descriptions: Handle,
) -> Result<()> {
    types.get(thread).set_element(0, u16::from(b'I'));
    for (array, text) in [(names, "GcThreadCount"), (descriptions, "The number of threads that work in a pause")] {
        let text = thread.new_string(text)?;
        thread.store_element(array, 0, Some(text))?;
    }
    Ok(())
}

/// A `GcInfo`.
pub(super) fn describe(thread: &mut Thread, builder: Handle, collection: &Collection) -> Result<Handle> {
    let class = USAGE.load(thread)?;
    let mut usages =
        |heap| thread.new_reference_array(class, POOLS, |thread, pool| pool.usage(heap).to_java(thread).map(Some));
    let (before, after) = (usages(collection.before)?, usages(collection.after)?);
    let extras = thread.new_reference_array(
        OBJECT.loaded(),
        [vm().heap.options().parallel_workers as i32],
        |thread, count| boxing::to_object(thread, Kind::Int, count.into()),
    )?;
    let [start, end] = [collection.pause.start, collection.pause.end].map(|time| Value::from(time.as_millis() as i64));
    let ordinal = Value::from(collection.ordinal as i64);
    NEW_INFO.construct(thread, &[builder.into(), ordinal, start, end, before.into(), after.into(), extras.into()])
}
