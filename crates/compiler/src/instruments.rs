//! The stress modes' random choices, and the fuel that optional rewrites burn.

use crate::interface::{Options, Stress};

#[derive(Clone, Debug, Default)]
pub(crate) struct Instruments {
    pub stress: Stress,
    /// SplitMix64's state. A replay must make the same choices in every release, so the generator is not a library's.
    random: u64,
    fuel: Option<u64>,
    pub fuel_used: u64,
    pub last_rewrite: Option<String>,
}

impl Instruments {
    pub fn new(options: &Options) -> Self {
        Self { stress: options.stress, random: options.stress.seed, fuel: options.fuel, ..Self::default() }
    }

    /// A number below `bound`, which is not 0.
    pub fn below(&mut self, bound: usize) -> usize {
        self.random = self.random.wrapping_add(0x9E37_79B9_7F4A_7C15);
        let mixed = (self.random ^ self.random >> 30).wrapping_mul(0xBF58_476D_1CE4_E5B9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94D0_49BB_1331_11EB);
        ((mixed ^ mixed >> 31) % bound as u64) as usize
    }

    pub fn shuffle<T>(&mut self, items: &mut [T]) {
        (1..items.len()).for_each(|last| items.swap(last, self.below(last + 1)));
    }

    pub fn has_fuel(&self) -> bool {
        self.fuel.is_none_or(|fuel| self.fuel_used < fuel)
    }

    /// Counts a rewrite that has been made, and tells whether it took the last of the fuel.
    pub fn burn(&mut self) -> bool {
        self.fuel_used += 1;
        self.fuel == Some(self.fuel_used)
    }
}
