//! `launches` and `liquidity`.

use anyhow::Result;
use kb_sol_engine::materialize::{Graduation, Launch, LiquidityEvent};
use kb_sol_engine::read::{self, Page};

use super::listing::list_dataset;
use crate::Exit;
use crate::args::{Global, Launches, Listing};
use crate::render::LaunchView;

pub(super) fn launches(global: &Global, args: &Launches) -> Result<Exit> {
    if args.graduations {
        return list_dataset::<Graduation, Graduation>(global, &args.listing, |store, filter, page| {
            read::list(store, filter, page)
        });
    }
    list_dataset::<Launch, _>(global, &args.listing, |store, filter, page: Page<'_, LaunchView>| {
        let launches = read::list(store, filter, page.map(|view| &view.launch))?;
        let graduations = read::graduations(store, &launches.iter().map(|launch| launch.pool).collect())?;
        let view = |launch: Launch| LaunchView { graduation: graduations.get(&launch.pool).cloned(), launch };
        Ok(launches.into_iter().map(view).collect())
    })
}

pub(super) fn liquidity(global: &Global, args: &Listing) -> Result<Exit> {
    list_dataset::<LiquidityEvent, LiquidityEvent>(global, args, |store, filter, page| {
        read::list(store, filter, page)
    })
}
