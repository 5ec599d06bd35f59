//! Written by `derive_coefficients.py`: change that, not this.
//! Polynomials list their lowest power first.

// A fitted coefficient may be near a named constant without being it.
#![allow(clippy::approx_constant)]

/// eʳ ≈ P(r) for |r| ≤ ln 2 / 2.
pub const EXP: [f32; 7] = [
    1.0,
    1.0,
    4.9999994e-1,
    1.6666521e-1,
    4.1668255e-2,
    8.368662e-3,
    1.3821452e-3,
];

/// 2ʳ ≈ P(r) for |r| ≤ ½.
pub const EXP2: [f32; 7] = [
    1.0,
    6.931472e-1,
    2.4022648e-1,
    5.55036e-2,
    9.618506e-3,
    1.3390806e-3,
    1.5326463e-4,
];

/// ln(1 + f) ≈ f + f² P(f) for √½ ≤ 1 + f ≤ √2.
pub const LOG: [f32; 8] = [
    -4.999999e-1,
    3.3333945e-1,
    -2.5001773e-1,
    1.9962235e-1,
    -1.6570395e-1,
    1.49165e-1,
    -1.4307174e-1,
    8.737681e-2,
];

/// log₂(1 + f) ≈ f P(f) for √½ ≤ 1 + f ≤ √2.
pub const LOG2: [f32; 9] = [
    1.442695,
    -7.213474e-1,
    4.8090896e-1,
    -3.6070058e-1,
    2.879535e-1,
    -2.3901485e-1,
    2.1548076e-1,
    -2.067875e-1,
    1.258435e-1,
];

/// These add up to π/2.
pub const HALF_PI_PARTS: [f32; 3] = [
    1.5707963,
    7.5497894e-8,
    5.390303e-15,
];

/// Angles above 2 to this power are too large for `HALF_PI_PARTS`.
pub const HUGE_ANGLE_EXPONENT: i32 = 17;

/// 2/π in fixed point with 8 bits before the point, highest word first.
pub const TWO_OVER_PI_WORDS: [u64; 4] = [
    0x00a2_f983_6e4e_4415,
    0x29fc_2757_d1f5_34dd,
    0xc0db_6295_993c_4390,
    0x41fe_5163_abde_bbc5,
];

/// sin r ≈ r + r³ P(r²) for a reduced angle.
pub const SIN: [f32; 3] = [
    -1.6666654e-1,
    8.332106e-3,
    -1.9507846e-4,
];

/// cos r ≈ P(r²) for a reduced angle.
pub const COS: [f32; 5] = [
    1.0,
    -5.0e-1,
    4.1666646e-2,
    -1.3887302e-3,
    2.4430976e-5,
];

/// tan r ≈ (r + r³ P(r²)) / Q(r²) for a reduced angle.
pub const TAN_NUMERATOR: [f32; 1] = [
    -9.5787495e-2,
];

/// The Q of `TAN_NUMERATOR`.
pub const TAN_DENOMINATOR: [f32; 3] = [
    1.0,
    -4.2912135e-1,
    9.711661e-3,
];

/// The constants that both `f32` and `f64` have.
pub trait Coefficients: Sized + 'static {
    /// These add up to ln 2.
    const LN_2_PARTS: [Self; 2];
    /// These add up to 1/12.
    const TWELFTH_PARTS: [Self; 2];
    /// 2 artanh(u/2) ≈ u + u³/12 + u⁵ P(u²) for |u| ≤ 6 - 4√2.
    const POW_LOG: &[Self];
    /// eʳ ≈ 1 + r + r² P(r) for |r| ≤ ln 2 / 2.
    const POW_EXP: &[Self];
}

impl Coefficients for f32 {
    const LN_2_PARTS: [Self; 2] = [
        6.931471e-1,
        5.769999e-8,
    ];
    const TWELFTH_PARTS: [Self; 2] = [
        8.333333e-2,
        4.967054e-9,
    ];
    const POW_LOG: &[Self] = &[
        1.2500005e-2,
        2.2314244e-3,
        4.501645e-4,
    ];
    const POW_EXP: &[Self] = &[
        5.0e-1,
        1.6666667e-1,
        4.1666463e-2,
        8.3333105e-3,
        1.3933674e-3,
        1.9891017e-4,
    ];
}

impl Coefficients for f64 {
    const LN_2_PARTS: [Self; 2] = [
        6.931471805599453e-1,
        2.3190468138462996e-17,
    ];
    const TWELFTH_PARTS: [Self; 2] = [
        8.333333333333333e-2,
        4.625929269271485e-18,
    ];
    const POW_LOG: &[Self] = &[
        1.25e-2,
        2.2321428571429195e-3,
        4.340277777667019e-4,
        8.877840984161339e-5,
        1.8780023125484803e-5,
        4.06945974099683e-6,
        8.931129420128106e-7,
        2.2360714931052864e-7,
    ];
    const POW_EXP: &[Self] = &[
        5.0e-1,
        1.666666666666667e-1,
        4.166666666666667e-2,
        8.33333333332612e-3,
        1.3888888888883737e-3,
        1.9841269874873975e-4,
        2.480158732558584e-5,
        2.755725533255441e-6,
        2.7557273594799413e-7,
        2.510524515390137e-8,
        2.0914707069612355e-9,
    ];
}
