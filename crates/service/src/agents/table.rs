//! The functions of JVMTI, by the numbers that the specification gives them, with their phases and the capability that each needs.

use super::calls::{ANY, Entry, LIVE, ON_LOAD, STARTED};
use super::capabilities::{self, can};
use super::{classes, deferred, events, extensions, first_heap_walks, general, heap_walks, members, modules, monitors};
use super::{raw_monitors, stacks, suspension, tags, threads, variables};
use longship_jdk::jni::Function;
use std::sync::LazyLock;

/// A `jvmtiInterface_1_`.
pub(super) type Table = [Function; 156];

macro_rules! table {
    ($($number:literal => $function:expr, $phases:expr $(, $capability:ident)?;)*) => {{
        let mut table = [Function::RESERVED; _];
        $(table[$number - 1] = $function.entry::<{ $phases }, { 0 $(| can::$capability)? }>();)*
        table
    }};
}

pub(super) fn table() -> &'static Table {
    static TABLE: LazyLock<Table> = LazyLock::new(|| {
        table! {
            2 => events::set_mode, ON_LOAD | LIVE;
            3 => modules::all, LIVE;
            4 => threads::all, LIVE;
            5 => suspension::suspend, LIVE, SUSPEND;
            6 => suspension::resume, LIVE, SUSPEND;
            7 => threads::stop, LIVE, SIGNAL_THREADS;
            8 => threads::interrupt, LIVE, SIGNAL_THREADS;
            9 => threads::describe, LIVE;
            10 => monitors::owned, LIVE, GET_OWNED_MONITORS;
            11 => monitors::contended, LIVE, GET_CONTENDED_MONITOR;
            12 => threads::run_agent, LIVE;
            13 => threads::top_groups, LIVE;
            14 => threads::describe_group, LIVE;
            15 => threads::group_children, LIVE;
            16 => stacks::frame_count, LIVE;
            17 => threads::state, LIVE;
            18 => threads::current, STARTED;
            19 => stacks::frame_location, LIVE;
            20 => stacks::notify_pop, LIVE, HEAR_FRAME_POPS;
            21 => variables::get_object, LIVE, ACCESS_LOCALS;
            22 => variables::get::<i32>, LIVE, ACCESS_LOCALS;
            23 => variables::get::<i64>, LIVE, ACCESS_LOCALS;
            24 => variables::get::<f32>, LIVE, ACCESS_LOCALS;
            25 => variables::get::<f64>, LIVE, ACCESS_LOCALS;
            26 => variables::set_object, LIVE, ACCESS_LOCALS;
            27 => variables::set::<i32>, LIVE, ACCESS_LOCALS;
            28 => variables::set::<i64>, LIVE, ACCESS_LOCALS;
            29 => variables::set::<f32>, LIVE, ACCESS_LOCALS;
            30 => variables::set::<f64>, LIVE, ACCESS_LOCALS;
            31 => raw_monitors::create, ON_LOAD | LIVE;
            32 => raw_monitors::destroy, ON_LOAD | LIVE;
            33 => raw_monitors::enter, ANY;
            34 => raw_monitors::exit, ANY;
            35 => raw_monitors::wait, ANY;
            36 => raw_monitors::notify::<1>, ANY;
            37 => raw_monitors::notify::<{ usize::MAX }>, ANY;
            38 => members::breakpoint::<true>, LIVE, SET_BREAKPOINTS;
            39 => members::breakpoint::<false>, LIVE, SET_BREAKPOINTS;
            40 => modules::named, LIVE;
            41 => members::watch::<false, true>, LIVE, WATCH_READS;
            42 => members::watch::<false, false>, LIVE, WATCH_READS;
            43 => members::watch::<true, true>, LIVE, WATCH_WRITES;
            44 => members::watch::<true, false>, LIVE, WATCH_WRITES;
            45 => classes::is_modifiable, STARTED;
            46 => general::allocate, ANY;
            47 => general::deallocate, ANY;
            48 => classes::signature, STARTED;
            49 => classes::status, STARTED;
            50 => classes::source_file, STARTED, GET_SOURCE_FILE;
            51 => classes::modifiers, STARTED;
            52 => classes::methods, STARTED;
            53 => classes::fields, STARTED;
            54 => classes::interfaces, STARTED;
            55 => classes::is_interface, STARTED;
            56 => classes::is_array, STARTED;
            57 => classes::loader, STARTED;
            58 => tags::hash_code, STARTED;
            59 => monitors::usage, LIVE, GET_MONITOR_USAGE;
            60 => members::field_name, STARTED;
            61 => members::field_class, STARTED;
            62 => members::field_modifiers, STARTED;
            63 => members::is_field_synthetic, STARTED, GET_SYNTHETIC;
            64 => members::method_name, STARTED;
            65 => members::method_class, STARTED;
            66 => members::method_modifiers, STARTED;
            67 => stacks::clear_pops, LIVE, HEAR_FRAME_POPS;
            68 => members::max_locals, STARTED;
            69 => members::arguments_size, STARTED;
            70 => members::lines, STARTED, GET_LINES;
            71 => members::extent, STARTED;
            72 => members::variables, LIVE, ACCESS_LOCALS;
            73 => general::set_native_prefix, ANY, SET_NATIVE_PREFIX;
            74 => general::set_native_prefixes, ANY, SET_NATIVE_PREFIX;
            75 => members::bytecodes, STARTED, GET_BYTECODES;
            76 => members::is_native, STARTED;
            77 => members::is_method_synthetic, STARTED, GET_SYNTHETIC;
            78 => classes::loaded, LIVE;
            79 => classes::of_loader, LIVE;
            80 => stacks::pop, LIVE, POP_FRAMES;
            81 => stacks::return_object, LIVE, FORCE_RETURNS;
            82 => stacks::return_number::<i32>, LIVE, FORCE_RETURNS;
            83 => stacks::return_number::<i64>, LIVE, FORCE_RETURNS;
            84 => stacks::return_number::<f32>, LIVE, FORCE_RETURNS;
            85 => stacks::return_number::<f64>, LIVE, FORCE_RETURNS;
            86 => stacks::return_void, LIVE, FORCE_RETURNS;
            87 => classes::redefine, LIVE, REDEFINE;
            88 => general::version, ANY;
            89 => capabilities::current, ANY;
            90 => classes::debug_extension, STARTED, GET_DEBUG_EXTENSION;
            91 => members::is_obsolete, STARTED;
            92 => suspension::suspend_list, LIVE, SUSPEND;
            93 => suspension::resume_list, LIVE, SUSPEND;
            94 => modules::add_reads, LIVE;
            95 => modules::add_access::<false>, LIVE;
            96 => modules::add_access::<true>, LIVE;
            97 => modules::add_uses, LIVE;
            98 => modules::add_provides, LIVE;
            99 => modules::is_modifiable, LIVE;
            100 => stacks::all_traces, LIVE;
            101 => stacks::listed_traces, LIVE;
            102 => threads::storage, STARTED;
            103 => threads::set_storage, STARTED;
            104 => stacks::trace, LIVE;
            106 => tags::get, STARTED, TAG_OBJECTS;
            107 => tags::set, STARTED, TAG_OBJECTS;
            108 => tags::collect, LIVE;
            109 => first_heap_walks::from_object, LIVE, TAG_OBJECTS;
            110 => first_heap_walks::from_roots, LIVE, TAG_OBJECTS;
            111 => first_heap_walks::over_heap, LIVE, TAG_OBJECTS;
            112 => first_heap_walks::over_instances, LIVE, TAG_OBJECTS;
            114 => tags::objects_with, LIVE, TAG_OBJECTS;
            115 => heap_walks::follow_references, LIVE, TAG_OBJECTS;
            116 => heap_walks::iterate, LIVE, TAG_OBJECTS;
            118 => suspension::of_virtual_threads::<true>, LIVE, SUSPEND;
            119 => suspension::of_virtual_threads::<false>, LIVE, SUSPEND;
            120 => general::set_jni_table, STARTED;
            121 => general::jni_table, STARTED;
            122 => events::set_callbacks, ON_LOAD | LIVE;
            123 => deferred::generate, LIVE;
            124 => extensions::functions, ON_LOAD | LIVE;
            125 => extensions::events, ON_LOAD | LIVE;
            126 => extensions::set_callback, ON_LOAD | LIVE;
            127 => general::dispose, ANY;
            128 => general::error_name, ANY;
            129 => general::location_format, ANY;
            130 => general::property_names, ON_LOAD | LIVE;
            131 => general::property, ON_LOAD | LIVE;
            132 => general::set_property, ON_LOAD;
            133 => general::phase, ANY;
            134 => general::cpu_timer, STARTED, GET_OWN_CPU_TIME;
            135 => threads::own_cpu_time, STARTED, GET_OWN_CPU_TIME;
            136 => general::cpu_timer, LIVE, GET_CPU_TIME;
            137 => threads::cpu_time, LIVE, GET_CPU_TIME;
            138 => general::timer, ANY;
            139 => general::time, ANY;
            140 => capabilities::potential, ON_LOAD | LIVE;
            142 => capabilities::add, ON_LOAD | LIVE;
            143 => capabilities::relinquish, ON_LOAD | LIVE;
            144 => general::processors, ANY;
            145 => classes::version, STARTED;
            146 => classes::constant_pool, STARTED, GET_CONSTANT_POOL;
            147 => general::storage, ANY;
            148 => general::set_storage, ANY;
            149 => general::add_to_boot_search, ON_LOAD | LIVE;
            150 => general::set_verbose, ANY;
            151 => general::add_to_system_search, ON_LOAD | LIVE;
            152 => classes::retransform, LIVE, RETRANSFORM;
            153 => monitors::owned_with_depths, LIVE, GET_MONITOR_DEPTHS;
            154 => tags::size, STARTED;
            155 => variables::receiver, LIVE, ACCESS_LOCALS;
            156 => tags::set_sampling_interval, ON_LOAD | LIVE, SAMPLE_OBJECTS;
        }
    });
    &TABLE
}
