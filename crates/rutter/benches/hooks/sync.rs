//! What the size of a store adds to a sync that has nothing to exchange.

use crate::machine::{Cost, Machine};
use crate::scenarios::Scenario;
use crate::{Figures, measure, print_table};

const SIZES: [usize; 2] = [100, 20_000];

const SCENARIOS: &[Scenario] = &[
    Scenario { name: "Idle sync of `team`", rounds: 30, run: sync_team },
    Scenario { name: "Idle sync of `user`", rounds: 30, run: sync_user },
];

pub(crate) fn report() {
    let measure_all = |size| -> Vec<Figures> {
        let machine = with_records(size);
        SCENARIOS.iter().map(|scenario| measure(&machine, scenario)).collect()
    };
    print_table(SCENARIOS, &SIZES.map(|size| format!("{size} records")), &SIZES.map(measure_all));
}

fn with_records(size: usize) -> Machine {
    let machine = Machine::new();
    for (store, numbers) in [("team", 0..size), ("user", size..2 * size)] {
        machine.git(&["init", "--quiet", "--bare", &format!("../{store}-remote")]);
        machine.import_into(store, numbers);
    }
    machine.git(&["remote", "add", "origin", "../team-remote"]);
    sync_team(&machine, 0).expect_output(&size.to_string());
    sync_user(&machine, 0).expect_output(&size.to_string());
    machine
}

fn sync_team(machine: &Machine, _: usize) -> Cost {
    machine.rutter(&["sync"])
}

fn sync_user(machine: &Machine, _: usize) -> Cost {
    machine.rutter(&["sync", "--store", "user", "../user-remote"])
}
