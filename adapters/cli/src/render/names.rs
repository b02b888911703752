//! The names of well-known addresses.

use kb_sol_engine::Pubkey;

const SYMBOLS: [(&str, &str); 3] = [
    ("SOL", "So11111111111111111111111111111111111111112"),
    ("USDC", "EPjFWdd5AufqSSqeM2qN1xzybapC8G4wEGGkZwyTDt1v"),
    ("USDT", "Es9vMFrzaCERmJfrF4H2FYD4KCoNkY11McCe8BenwNYB"),
];

pub(crate) fn mint_of(symbol: &str) -> Option<&'static str> {
    SYMBOLS.iter().find(|(known, _)| known.eq_ignore_ascii_case(symbol)).map(|(_, mint)| *mint)
}

pub(super) fn symbol_of(mint: &Pubkey) -> Option<&'static str> {
    SYMBOLS.iter().find(|(_, known)| *known == mint.as_str()).map(|(symbol, _)| *symbol)
}

pub(crate) fn of(address: &Pubkey) -> Option<&'static str> {
    Some(match address.as_str() {
        "11111111111111111111111111111111" => "System",
        "AddressLookupTab1e1111111111111111111111111" => "Address Lookup Table",
        "BPFLoaderUpgradeab1e11111111111111111111111" => "Upgradeable Loader",
        "ComputeBudget111111111111111111111111111111" => "Compute Budget",
        "Ed25519SigVerify111111111111111111111111111" => "Ed25519",
        "KeccakSecp256k11111111111111111111111111111" => "Secp256k1",
        "Secp256r1SigVerify1111111111111111111111111" => "Secp256r1",
        "Stake11111111111111111111111111111111111111" => "Stake",
        "Vote111111111111111111111111111111111111111" => "Vote",

        "TokenkegQfeZyiNwAJbNbGKPFXCWuBvf9Ss623VQ5DA" => "SPL Token",
        "TokenzQdBNbLqP5VEhdkAS6EPFLC1PHnBqCXEpPxuEb" => "Token-2022",
        "ATokenGPvbdGVxr1b2hvZbsiqW5xWH25efTNsLJA8knL" => "Associated Token Account",
        "Memo1UhkJRfHyvLMcVucJwxXeuD728EqVDDwQDxFMNo" | "MemoSq4gqABAXKb96qnH8TysNcWxMyWCqXgDLGmfcHr" => {
            "Memo"
        }
        "metaqbxxUerdq28cj1RbAWkYQm3ybzjb6a8bt518x1s" => "Token Metadata",

        "JUP6LkbZbjS1jKKwapdHNy74zcZ3tLUZoi5QNyVTaV4" => "Jupiter v6",
        "6EF8rrecthR5Dkzon8Nwu78hRvfCKubJ14M5uBEwF6P" => "Pump.fun",
        "pAMMBay6oceH9fJKBRHGP5D4bD4sWpmSwMn52FMfXEA" => "PumpSwap",
        "675kPX9MHTjS2zt1qfr1NYHuzeLXfQM9H24wFSUt1Mp8" => "Raydium AMM v4",
        "CPMMoo8L3F4NbTegBCKVNunggL7H1ZpdTHKxQB5qKP1C" => "Raydium CPMM",
        "CAMMCzo5YL8w4VFF8KVHrK22GGUsp5VTaW7grrKgrWqK" => "Raydium CLMM",
        "LanMV9sAd7wArD4vJFi2qDdfnVhFxYSUg6eADduJ3uj" => "Raydium LaunchLab",
        "whirLbMiicVdio4qvUfM5KAg6Ct8VwpYzGff3uctyCc" => "Orca Whirlpool",
        "LBUZKhRxPF3XUpBCjp4YzTKgLccjZhTSDM9YuVaPwxo" => "Meteora DLMM",
        "Eo7WjKq67rjJQSZxS6z3YkapzY3eMj6Xy8X5EQVn5UaB" => "Meteora DAMM v1",
        "cpamdpZCGKUy5JxQXB4dcpGPiikHawvSWAd6mEn1sGG" => "Meteora DAMM v2",

        _ => return symbol_of(address).map(|symbol| if symbol == "SOL" { "wrapped SOL" } else { symbol }),
    })
}

pub(super) fn or_address(address: &Pubkey) -> &str {
    of(address).unwrap_or(address.as_str())
}
