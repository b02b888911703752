//! Venues whose swaps are read from their transfers alone. Most publish no IDL.

use kb_sol_engine::Pubkey;

use self::Vaults::{Own, Shared};
use crate::venues::spec::Tag::{self, Anchor, Byte, Hidden};
use crate::venues::spec::VenueSpec;
use crate::venues::swap_kind::{Parties, SwapKind};

/// Whether a pool has vaults of its own, whose balances are then its reserves.
#[derive(Clone, Copy, PartialEq)]
enum Vaults {
    Own,
    Shared,
}

/// A swap's discriminator, and the positions of its pool and its user among its accounts.
type Swap = (Tag, usize, usize);

/// The surface, the title, the version, the program, the vaults and the swaps.
type Row = (&'static str, &'static str, &'static str, &'static str, Vaults, &'static [Swap]);

#[rustfmt::skip]
const VENUES: &[Row] = &[
    ("alphaq", "AlphaQ", "1", "ALPHAQmeA7bjrVuccPsYPiCvsi428SNwte66Srvs4pHA", Own,
        &[(Byte(12, "swap"), 1, 0)]),
    ("aquifer", "Aquifer", "1", "AQU1FRd7papthgdrwPTTq5JacJh8YtwEXaBfKU3bTz45", Shared,
        &[(Byte(1, "swap"), 9, 1), (Byte(19, "swap"), 9, 1)]),
    ("bisonfi", "BisonFi", "1", "BiSoNHVpsVZW2F7rx2eQ59yQwKxzU5NvBcmKshCSUypi", Own,
        &[(Byte(2, "swap"), 1, 0), (Byte(7, "swap"), 1, 0), (Byte(19, "swap"), 1, 0)]),
    ("fluxbeam", "FluxBeam", "1", "FLUXubRmkEi2q6K3Y9kBPg9248ggaZVsoSFhtJHSrm1X", Own,
        &[(Byte(1, "swap"), 0, 2)]),
    ("goonfi", "GoonFi", "1", "goonERTdGsjnkZqWuVjs73BZ3Pb9qoCUdBUL17BnS5j", Own,
        &[(Byte(2, "swap"), 1, 0)]),
    ("goonfi_v2", "GoonFi v2", "1", "goonuddtQRrWqqn5nFyczVKaie28f3kDkHWkHtURSLE", Own,
        &[(Byte(1, "swap"), 1, 0)]),
    ("humidifi", "HumidiFi", "1", "9H6tua7jkLhdm3w8BvgpTn5LZNU7g4ZynDmCiNN3q6Rp", Own,
        &[(Hidden, 1, 0)]),
    ("invariant", "Invariant", "1", "HyaB3W9q6XdA5xwpU4XnSZV94htfmbmqJXZcEbRaJutt", Own,
        &[(Anchor("swap"), 1, 7)]),
    ("lifinity_v2", "Lifinity v2", "1", "2wT8Yq49kHgDzXuPxZSaeLaH1qbmGXtEyPy64bL7aD3c", Own,
        &[(Anchor("swap"), 1, 2)]),
    ("mercurial", "Mercurial", "1", "MERLuDFBMmsHnsBPZw2sDQZHvXFMwp8EdjudcU2HKky", Own,
        &[(Byte(4, "exchange"), 0, 3)]),
    ("obric", "Obric", "1", "obriQD1zbpyLz95G5n7nJe6a4DPjpFwa5XYPoNm113y", Own,
        &[(Anchor("swap swap2"), 0, 10)]),
    ("one_dex", "1DEX", "1", "DEXYosS6oEGvk8uCDayvwEZz4qEyDJRf9nFgYCaqPMTm", Own,
        &[(Anchor("swap_exact_amount_in"), 1, 5)]),
    ("orca_v1", "Orca v1", "1", "DjVE6JNiYqPL2QXyCUUh8rNjHrbz9hXHNYt99MQ59qw1", Own,
        &[(Byte(1, "swap"), 0, 2)]),
    ("orca_v2", "Orca v2", "1", "9W959DqEETiGZocYWCQPaJ6sBmUzgfxXfqGeTEdp3aQP", Own,
        &[(Byte(1, "swap"), 0, 2)]),
    ("saber", "Saber", "1", "SSwpkEEcbUqx4vtoEByFjSkhKdCT862DNVb52nZg1UZ", Own,
        &[(Byte(1, "swap"), 0, 2)]),
    ("saros", "Saros", "1", "SSwapUtytfBdBn1b9NUGG6foMVPtcWgpRU32HToDUZr", Own,
        &[(Byte(1, "swap"), 0, 2)]),
    ("scorch", "Scorch", "1", "SCoRcH8c2dpjvcJD6FiPbCSQyQgu3PcUAWj2Xxx3mqn", Shared,
        &[(Byte(1, "swap"), 11, 1), (Byte(2, "swap"), 15, 1)]),
    ("solfi", "SolFi", "1", "SoLFiHG9TfgtdUXUjWAxi3LtvYuFyDLVhBWxdMZxyCe", Own,
        &[(Byte(7, "swap"), 1, 0)]),
    ("solfi_v2", "SolFi v2", "1", "SV2EYYJyRz2YhfXwXnhNAevDEui5Q6yrfyo13WtupPF", Own,
        &[(Byte(7, "swap"), 1, 0), (Byte(14, "swap"), 1, 0)]),
    ("stabble_stable", "Stabble stable", "1", "swapNyd8XiQwJ6ianp9snpu4brUqFxadzvHebnAXjJZ", Shared,
        &[(Anchor("swap"), 6, 0), (Anchor("swap_v2"), 8, 0)]),
    ("stabble_weighted", "Stabble weighted", "1", "swapFpHZwjELNnjvThjajtiVmkz3yPQEHjLtka2fwHW", Shared,
        &[(Anchor("swap"), 6, 0), (Anchor("swap_v2"), 8, 0)]),
    ("tessera", "Tessera", "1", "TessVdML9pBGgG9yGks7o4HewRaXVAMuoVj4x83GLQH", Shared,
        &[(Byte(16, "swap"), 1, 2), (Byte(17, "swap"), 1, 2)]),
    ("zerofi", "ZeroFi", "1", "ZERor4xhbUycZ6gb9ntrhqscUcZmAbQDjEAtCf4hbZY", Own,
        &[(Byte(6, "swap"), 0, 7), (Byte(16, "swap"), 0, 8)]),
];

pub(super) fn specs() -> impl Iterator<Item = VenueSpec> {
    VENUES.iter().map(|&(surface, title, version, id, vaults, swaps)| {
        let venue = VenueSpec::anchor(surface, title, version, Pubkey::constant(id)).incomplete();
        let venue = if vaults == Shared { venue.with_shared_vaults() } else { venue };
        swaps.iter().fold(venue, |venue, &(tag, pool, user)| {
            let kind = if matches!(tag, Hidden) { SwapKind::PossibleExchange } else { SwapKind::Exchange };
            venue.tagged_swap(tag, kind(Parties { pool, user }))
        })
    })
}
