//! From flags to the compiler's options.

use longship_compiler::Phase;
use longship_compiler::interface::{LoopOptions, Options, Stress};
use longship_flags::Flags;

/// The options that the flags ask for. The caller varies the seed from method to method.
pub fn options_from(flags: &Flags) -> Options {
    let writes_graphs = flags.print_ideal_graph_file.is_some() || flags.print_graphviz_file.is_some();
    Options {
        verify: flags.verify_compiler || cfg!(debug_assertions),
        has_values: flags.enable_preview,
        has_vector_api: false,
        has_window_base: false,
        inline: flags.inline,
        always_incremental_inline: flags.always_incremental_inline,
        disabled_intrinsics: flags.disabled_intrinsics.clone(),
        eliminate_allocations: flags.do_escape_analysis && flags.eliminate_allocations,
        eliminate_locks: flags.eliminate_locks,
        fuses_concatenations: flags.optimize_string_concat,
        keeps_entry_poll: false,
        is_debuggable: false,
        inlines_sparingly: false,
        inlines_generously: false,
        may_defer_allocations: true,
        loops: LoopOptions {
            predicates: flags.use_loop_predicate,
            eliminates_range_checks: flags.range_check_elimination,
            unswitches: flags.loop_unswitching,
            vectorizes: flags.use_super_word,
            unroll_limit: flags.loop_unroll_limit,
            max_unroll: flags.loop_max_unroll,
            strip_length: flags.loop_strip_mining_iter,
            checks_assertions: flags.check_assertion_predicates,
        },
        collect_remarks: flags.print_inlining
            || flags.sample_file.is_some()
            || flags.logs.has(longship_flags::Subject::Jit),
        collect_snapshots: writes_graphs
            || flags.print_ideal
            || flags.print_ideal_phase.is_some()
            || flags.print_assembly,
        stress: Stress {
            seed: flags.stress_seed as u64,
            igvn: flags.stress_igvn,
            ccp: flags.stress_ccp,
            gcm: flags.stress_gcm,
            lcm: flags.stress_lcm,
            macro_expansion: flags.stress_macro_expansion,
            incremental_inlining: flags.stress_incremental_inlining,
            unstable_if_traps: flags.stress_unstable_if_traps,
            calling_convention: flags.stress_calling_convention,
            bailout: flags.stress_bailout,
        },
        fuel: flags.compiler_fuel.map(|fuel| fuel as u64),
        disabled_phases: flags.disabled_phases.clone(),
        node_limit: flags.max_node_limit,
        memory_limit: flags.compiler_memory_limit as usize,
        panics: false,
    }
}

/// Refuses a flag that names a phase which does not exist, or cannot be left out.
pub fn check_phase_names(flags: &Flags) -> Result<(), String> {
    let check = |flag: &str, name: &str, known: Vec<&str>| match known.contains(&name) {
        true => Ok(()),
        false => Err(format!("-XX:{flag} cannot take '{name}'. It takes: {}", known.join(", "))),
    };
    let all = || Phase::ALL.iter().map(|phase| phase.name()).chain(["all"]).collect();
    let optional = || Phase::ALL.iter().filter(|phase| phase.is_optional()).map(|phase| phase.name()).collect();
    flags.print_ideal_phase.iter().try_for_each(|name| check("PrintIdealPhase", name, all()))?;
    flags.disabled_phases.iter().try_for_each(|name| check("DisablePhases", name, optional()))
}
