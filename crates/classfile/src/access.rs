//! Access flags and their legal combinations (JVMS 4.1, 4.5, 4.6).

bitflags::bitflags! {
    /// The flags of a class, field, method or parameter. Some bits have one name for each use.
    #[derive(Copy, Clone, Debug, Default, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
    #[serde(transparent)]
    pub struct AccessFlags: u16 {
        const PUBLIC = 0x0001;
        const PRIVATE = 0x0002;
        const PROTECTED = 0x0004;
        const STATIC = 0x0008;
        const FINAL = 0x0010;
        const SYNCHRONIZED = 0x0020;
        const SUPER = 0x0020;
        /// Only in a class file that knows of value classes, like `STRICT_INIT`.
        const IDENTITY = 0x0020;
        const VOLATILE = 0x0040;
        const BRIDGE = 0x0040;
        const TRANSIENT = 0x0080;
        const VARARGS = 0x0080;
        const NATIVE = 0x0100;
        const INTERFACE = 0x0200;
        const ABSTRACT = 0x0400;
        const STRICT = 0x0800;
        const STRICT_INIT = 0x0800;
        const SYNTHETIC = 0x1000;
        const ANNOTATION = 0x2000;
        const ENUM = 0x4000;
        const MODULE = 0x8000;
        const MANDATED = 0x8000;
    }
}

// Bits that have no meaning in their place must be ignored, so the constructors clear them.
impl AccessFlags {
    const VISIBILITY: Self = Self::PUBLIC.union(Self::PRIVATE).union(Self::PROTECTED);

    pub(crate) fn of_class(bits: u16, major: u16) -> Self {
        Self::of_inner_class(bits, major) - (Self::PRIVATE | Self::PROTECTED | Self::STATIC)
    }

    pub(crate) fn of_inner_class(bits: u16, major: u16) -> Self {
        let mut flags = Self::from_bits_retain(bits & if major >= 53 { 0xF63F } else { 0x763F });
        if major < 50 && flags.contains(Self::INTERFACE) {
            // Compilers of that time did not always set it.
            flags |= Self::ABSTRACT;
        }
        flags
    }

    pub(crate) fn of_field(bits: u16, knows_values: bool) -> Self {
        Self::from_bits_retain(bits & if knows_values { 0x58DF } else { 0x50DF })
    }

    pub(crate) fn of_method(bits: u16) -> Self {
        Self::from_bits_retain(bits & 0x1DFF)
    }

    pub(crate) fn is_value(self, knows_values: bool) -> bool {
        knows_values && !self.intersects(Self::IDENTITY | Self::INTERFACE | Self::MODULE)
    }

    pub(crate) fn is_legal_for_class(self, major: u16, knows_values: bool) -> bool {
        let is_open_value = self.is_value(knows_values) && !self.intersects(Self::ABSTRACT | Self::FINAL);
        if is_open_value || self.contains(Self::ABSTRACT | Self::FINAL) {
            false
        } else if self.contains(Self::INTERFACE) {
            self.contains(Self::ABSTRACT) && (major < 49 || !self.intersects(Self::SUPER | Self::ENUM))
        } else {
            major < 49 || !self.contains(Self::ANNOTATION)
        }
    }

    pub(crate) fn is_legal_for_field(self, in_interface: bool, major: u16) -> bool {
        if in_interface {
            let ignored = if major < 49 { Self::SYNTHETIC | Self::ENUM } else { Self::SYNTHETIC };
            self - ignored - Self::STRICT_INIT == Self::PUBLIC | Self::STATIC | Self::FINAL
        } else {
            self.has_one_visibility() && !self.contains(Self::FINAL | Self::VOLATILE)
        }
    }

    pub(crate) fn is_legal_for_method(self, in_interface: bool, is_constructor: bool, major: u16) -> bool {
        let mut forbidden = Self::empty();
        if self.contains(Self::ABSTRACT) {
            forbidden |= Self::PRIVATE | Self::STATIC | Self::FINAL | Self::NATIVE;
            forbidden.set(Self::SYNCHRONIZED, major >= 49);
            forbidden.set(Self::STRICT, (49..61).contains(&major));
        }
        if is_constructor {
            forbidden |= Self::STATIC | Self::FINAL | Self::SYNCHRONIZED | Self::NATIVE | Self::ABSTRACT;
            forbidden.set(Self::BRIDGE, major >= 49);
        }
        let suits_owner = match (in_interface, major) {
            (false, _) => true,
            (true, ..52) => self.contains(Self::PUBLIC | Self::ABSTRACT),
            (true, _) => {
                self.intersects(Self::PUBLIC | Self::PRIVATE)
                    && !self.intersects(Self::FINAL | Self::SYNCHRONIZED | Self::NATIVE)
            }
        };
        suits_owner && self.has_one_visibility() && !self.intersects(forbidden)
    }

    /// Package access, which has no bit, counts as one.
    fn has_one_visibility(self) -> bool {
        (self & Self::VISIBILITY).bits().count_ones() <= 1
    }
}
