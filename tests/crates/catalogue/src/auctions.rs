//! The rules of an auction, after the example of DejaVu and of the first competition on runtime verification (2014).

use std::collections::{HashMap, HashSet};

use wakeline::prelude::*;

use crate::property::{Domain, FRESH as F, Property, all, interleave, note};
use Auction::*;

/// An item, and for the first two an amount.
#[derive(Debug, Clone, Copy)]
#[expect(missing_docs)]
pub enum Auction {
    Offer(u32, u32),
    Bid(u32, u32),
    Sell(u32),
}

/// A log that satisfies every property.
pub fn log(events: usize) -> Vec<Auction> {
    interleave(events, |_, item, rng| {
        let (reserve, mut amount) = (rng.u32(100..1000), 0);
        let mut script = vec![Offer(item, reserve)];
        while amount < reserve || rng.bool() {
            amount += rng.u32(1..200);
            script.push(Bid(item, amount));
        }
        script.push(Sell(item));
        script
    })
}

pub(crate) fn properties() -> Vec<Property> {
    let domain = Domain { log, subject: |log| log };
    vec![
        domain.property("bids rise", &[Bid(F, 2), Bid(F, 2)], |log| contains_none!(log, [Bid(?item, ?a), Bid(?item, ?b) if b <= a]), |log| { let mut highest = HashMap::new(); all!(log, { Bid(item, amount) => highest.insert(item, amount).is_none_or(|earlier| earlier < amount) }) }),
        domain.property("a sale meets the reserve", &[Offer(F, 5), Bid(F, 4), Sell(F)], |log| preceded_by!(log, Sell(?item), [Offer(?item, ?reserve), Bid(?item, ?bid) if bid >= reserve]), |log| { let mut items = HashMap::new(); all!(log, { Offer(item, reserve) => note(items.entry(item).or_insert((reserve, false))), Bid(item, bid) => note(items.get_mut(&item).map(|(reserve, is_met)| *is_met |= bid >= *reserve)), Sell(item) => items.get(&item).is_some_and(|&(_, is_met)| is_met) }) }),
        domain.property("a sale is final", &[Sell(F), Bid(F, 1)], |log| contains_none!(log, [Sell(?item), Offer(?item, _) | Bid(?item, _) | Sell(?item)]), |log| { let mut sold = HashSet::new(); all!(log, { Sell(item) => sold.insert(item), Offer(item, _) | Bid(item, _) => !sold.contains(&item) }) }),
    ]
}
