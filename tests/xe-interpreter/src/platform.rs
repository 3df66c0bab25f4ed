//! The generations of Xe whose code can be executed.

/// A generation of Xe.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Platform {
    /// Xe-HPG, as in the Arc A770.
    Alchemist,
    /// Xe-HPC, as in the Max 1550.
    Pvc,
    /// Xe2, as in the Arc B580.
    Battlemage,
}

impl Platform {
    pub(crate) fn ocloc_name(self) -> &'static str {
        match self {
            Platform::Alchemist => "acm-g10",
            Platform::Pvc => "pvc",
            Platform::Battlemage => "bmg-g21",
        }
    }

    pub(crate) fn iga_name(self) -> &'static str {
        match self {
            Platform::Alchemist => "xehpg",
            Platform::Pvc => "xehpc",
            Platform::Battlemage => "2",
        }
    }

    /// The size of one general register.
    pub(crate) fn register_bytes(self) -> usize {
        match self {
            Platform::Alchemist => 32,
            Platform::Pvc | Platform::Battlemage => 64,
        }
    }
}
