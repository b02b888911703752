//! Order books. Their vaults hold the traders' deposits, and a market stands for the pool.

use kb_sol_engine::Pubkey;

use crate::anchor::DATA_PREFIX;
use crate::layout::Layout;
use crate::venues::spec::Tag::{Anchor, Byte};
use crate::venues::spec::VenueSpec;
use crate::venues::swap_kind::Parties;
use crate::venues::swap_kind::SwapKind::{ManifestOrders, OpenBookOrders, PhoenixOrder, PossibleExchange};

const PHOENIX: Pubkey = Pubkey::constant("PhoeNiXZ8ByJGLkxNfZRnkUfjvmuYqLR89jjFHGqdXY");
const MANIFEST: Pubkey = Pubkey::constant("MNFSTqtC93rEfYHB6hF82sKdZpUDFWkViLByLd1k1Ms");
const OPEN_BOOK: Pubkey = Pubkey::constant("opnb2LAfJYbRMAHHvqjCwQxanZn7ReEHp1k81EohpZb");

pub(super) fn specs() -> [VenueSpec; 3] {
    let at = |pool, user| Parties { pool, user };
    let phoenix = VenueSpec::numbered("phoenix", "Phoenix", "1", PHOENIX, &[], PHOENIX_BY_TAG)
        .tagged_swap(Byte(0, "swap"), PhoenixOrder(at(2, 3)))
        .tagged_swap(Byte(2, "place_limit_order"), PhoenixOrder(at(2, 3)));
    let manifest =
        VenueSpec::numbered("manifest", "Manifest", "1", MANIFEST, &[DATA_PREFIX], MANIFEST_BY_TAG)
            .tagged_swap(Byte(4, "swap"), PossibleExchange(at(1, 0)))
            .tagged_swap(Byte(13, "swap_v2"), PossibleExchange(at(2, 1)))
            .tagged_swap(Byte(6, "batch_update"), ManifestOrders(at(1, 0)))
            .tagged_event("FillLog", &[58, 230, 242, 3, 75, 113, 4, 169], MANIFEST_FILL, None);
    let one_order = "place_order place_order_pegged edit_order edit_order_pegged";
    let open_book = VenueSpec::anchor("openbook_v2", "OpenBook v2", "1", OPEN_BOOK)
        .tagged_swap(Anchor("place_take_order"), PossibleExchange(at(2, 0)))
        .tagged_swap(Anchor(one_order), OpenBookOrders(at(4, 0)))
        .tagged_swap(Anchor("place_orders cancel_all_and_place_orders"), OpenBookOrders(at(5, 0)))
        .event("TotalOrderFillEvent", OPEN_BOOK_FILL, None)
        .others(OPEN_BOOK_OTHERS);
    [phoenix, manifest, open_book].map(|venue| venue.incomplete().with_shared_vaults())
}

const MANIFEST_FILL: Layout = fields! {
    market: Key, maker: Key, taker: Key, base_mint: Key, quote_mint: Key, price: U128, base_atoms: U64,
    quote_atoms: U64, maker_sequence_number: U64, taker_sequence_number: U64, taker_is_buy: Bool
};
const OPEN_BOOK_FILL: Layout =
    fields! { side: U8, taker: Key, total_quantity_paid: U64, total_quantity_received: U64, fees: U64 };

const PHOENIX_BY_TAG: &str = "
    swap swap_with_free_funds place_limit_order place_limit_order_with_free_funds reduce_order
    reduce_order_with_free_funds cancel_all_orders cancel_all_orders_with_free_funds cancel_up_to
    cancel_up_to_with_free_funds cancel_multiple_orders_by_id cancel_multiple_orders_by_id_with_free_funds
    withdraw_funds deposit_funds request_seat log place_multiple_post_only_orders
    place_multiple_post_only_orders_with_free_funds";
const MANIFEST_BY_TAG: &str = "
    create_market claim_seat deposit withdraw swap expand batch_update global_create global_add_trader
    global_deposit global_withdraw global_evict global_clean swap_v2";
const OPEN_BOOK_OTHERS: &str = "
    cancel_all_orders cancel_order cancel_order_by_client_order_id close_market close_open_orders_account
    close_open_orders_indexer consume_events consume_given_events create_market create_open_orders_account
    create_open_orders_indexer deposit prune_orders refill set_delegate set_market_expired settle_funds
    settle_funds_expired stub_oracle_close stub_oracle_create stub_oracle_set sweep_fees";
