//! Gives the engine's pacing rules a clock and threads: requests run side by side, under one rate, with retries.

use std::collections::VecDeque;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use kb_sol_engine::internal::{
    Block, HistoryEntry, NodeApi, Pacer, Reply, SourceError, SourceErrorKind, back_off,
};
use kb_sol_engine::{Input, Pubkey, Signature, Source};
use kb_sol_rpc::RpcClient;

use crate::{interrupt, output};

/// Replies that follow each other this closely share a commit.
const GATHERING: Duration = Duration::from_millis(100);
/// A longer wait is announced, or the run would seem to hang.
const LONG_WAIT: Duration = Duration::from_secs(10);

#[derive(Clone)]
pub(crate) struct Paced {
    client: RpcClient,
    retries: u32,
    start: Instant,
    pacer: Arc<Mutex<Pacer>>,
    /// Held while a request waits for its time, so that requests leave in the order in which they came.
    turn: Arc<Mutex<()>>,
}

impl Paced {
    pub(crate) fn new(client: RpcClient, rate: f64, retries: u32) -> Self {
        Self {
            client,
            retries,
            start: Instant::now(),
            pacer: Arc::new(Mutex::new(Pacer::new(rate))),
            turn: Arc::default(),
        }
    }

    fn with_pacer<T>(&self, step: impl FnOnce(&mut Pacer, Duration) -> T) -> T {
        step(&mut self.pacer.lock().expect("the pacer does not panic"), self.start.elapsed())
    }

    fn patiently<T>(&self, request: impl Fn(&RpcClient) -> Reply<T>) -> Reply<T> {
        let mut failures = 0;
        loop {
            let turn = self.turn.lock();
            while let Err(wait) = self.with_pacer(Pacer::admit) {
                if !interrupt::sleep(wait) {
                    return Err(interrupted());
                }
            }
            drop(turn);

            let error = match request(&self.client) {
                Ok(answer) => return Ok(answer),
                Err(error) => error,
            };
            failures += 1;
            let pause = back_off(error.kind, failures, self.retries, fastrand::f64());
            if let SourceErrorKind::RateLimited(asked) = error.kind {
                self.with_pacer(|pacer, now| pacer.hold_until(now + asked.or(pause).unwrap_or_default()));
            }
            let Some(pause) = pause else { return Err(error) };
            if pause >= LONG_WAIT {
                output::message("note", format_args!("{error}; trying again in {} s", pause.as_secs()));
            }
            if !interrupt::sleep(pause) {
                return Err(error);
            }
        }
    }
}

fn interrupted() -> Box<SourceError> {
    let (code, source) = ("interrupted".to_owned(), Source::new(""));
    Box::new(SourceError { kind: SourceErrorKind::Transient, message: code.clone(), code, source })
}

impl NodeApi for Paced {
    fn commitment(&self) -> kb_sol_engine::Commitment {
        self.client.commitment()
    }

    fn genesis_hash(&self) -> Reply<String> {
        self.patiently(RpcClient::genesis_hash)
    }

    fn tip(&self) -> Reply<u64> {
        self.patiently(RpcClient::tip)
    }

    fn first_block(&self) -> Reply<Option<u64>> {
        self.patiently(RpcClient::first_block)
    }

    fn block(&self, slot: u64) -> Reply<Block> {
        self.patiently(|client| client.block(slot))
    }

    fn parent_slot(&self, slot: u64) -> Reply<u64> {
        self.patiently(|client| client.parent_slot(slot))
    }

    fn block_time(&self, slot: u64) -> Reply<i64> {
        self.patiently(|client| client.block_time(slot))
    }

    fn transaction(&self, signature: &Signature) -> Reply<Input> {
        self.patiently(|client| client.transaction(signature))
    }

    fn history(&self, address: &Pubkey, before: Option<&Signature>, tip: u64) -> Reply<Vec<HistoryEntry>> {
        self.patiently(|client| client.history(address, before, tip))
    }

    fn token_accounts(&self, owner: &Pubkey, program: &Pubkey) -> Reply<Vec<Pubkey>> {
        self.patiently(|client| client.token_accounts(owner, program))
    }

    fn is_stopping(&self) -> bool {
        interrupt::is_requested()
    }

    fn each<I: Copy + Send + 'static, T: Send + 'static>(
        &self,
        mut items: impl Iterator<Item = I>,
        at_once: usize,
        ask: fn(&Self, I) -> Reply<T>,
    ) -> impl Iterator<Item = Vec<(I, Reply<T>)>> {
        let mut window: VecDeque<(I, Receiver<Reply<T>>)> = VecDeque::new();
        std::iter::from_fn(move || {
            let (mut ready, mut deadline) = (Vec::new(), Instant::now() + GATHERING);
            while !self.is_stopping() {
                for item in items.by_ref().take(at_once - window.len()) {
                    let ((sender, receiver), node) = (mpsc::channel(), self.clone());
                    std::thread::spawn(move || sender.send(ask(&node, item)).is_ok());
                    window.push_back((item, receiver));
                }
                let Some((item, receiver)) = window.front().filter(|_| ready.len() < at_once) else { break };
                match receiver.recv_timeout(deadline.saturating_duration_since(Instant::now())) {
                    // A request that Ctrl-C cut short has not failed.
                    Ok(Err(_)) if self.is_stopping() => break,
                    Ok(reply) => ready.push((*item, reply)),
                    Err(RecvTimeoutError::Timeout) if ready.is_empty() => {
                        deadline = Instant::now() + GATHERING;
                        continue;
                    }
                    Err(RecvTimeoutError::Timeout) => break,
                    Err(RecvTimeoutError::Disconnected) => panic!("a request panicked"),
                }
                window.pop_front();
            }
            Some(ready).filter(|ready| !ready.is_empty())
        })
    }
}
