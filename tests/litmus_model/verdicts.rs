//! Each rule of the model, beside the nearest test that it does not apply to.

use serde_json::{Value, json};
use xesync::LitmusTest;

use crate::{MAILBOX, SLOTS, states, test, verdict};

#[derive(Debug, PartialEq)]
enum Outcome {
    Forbidden,
    Allowed,
    Racy,
}
use Outcome::{Allowed, Forbidden, Racy};

fn outcome(threads: &[(u32, u32, &str)], condition: &str) -> Outcome {
    let verdict = verdict(test(threads, &format!("exists ({condition})")));
    match (verdict["race_free"] == true, verdict["reachable"] == true) {
        (false, _) => Racy,
        (true, true) => Allowed,
        (true, false) => Forbidden,
    }
}

/// The verdict on threads in work-groups of their own.
fn apart(bodies: &[&str], condition: &str) -> Value {
    let threads: Vec<_> = (0..).zip(bodies).map(|(group, body)| (group, 0, *body)).collect();
    verdict(test(&threads, condition))
}

#[test]
fn the_fixtures_have_their_states() {
    let mailbox = verdict(MAILBOX);
    assert_eq!(mailbox["name"], "mailbox[wait]+fences");
    assert_eq!(mailbox["observables"], json!(["1:got", "letter"]));
    assert_eq!(states(&mailbox), json!([[1, 42]]));

    let slots = verdict(SLOTS);
    assert_eq!(slots["observables"], json!(["0:other", "2:won", "slot[0]", "slot[1]"]));
    assert_eq!(states(&slots), json!([[20, 1, 10, 20], [20, 1, 20, 10]]));
    for (verdict, reachable) in [(mailbox, true), (slots, false)] {
        assert_eq!(verdict["reachable"], reachable);
        assert!(verdict["holds"] == true && verdict["race_free"] == true);
    }
}

#[test]
fn release_and_acquire_need_one_scope_that_holds_both_threads() {
    for (release, acquire, (group, device), expected) in [
        ("REL, DEV", "ACQ, DEV", (1, 0), Forbidden),
        ("REL", "ACQ", (1, 0), Forbidden),
        ("RLX", "ACQ", (1, 0), Allowed),
        ("REL", "RLX", (1, 0), Allowed),
        ("ACQ", "REL", (1, 0), Allowed),
        ("REL, WG", "ACQ, WG", (0, 0), Forbidden),
        ("REL, WG", "ACQ, WG", (1, 0), Racy),
        ("REL, WG", "ACQ, WG", (0, 1), Racy),
        ("REL, DEV", "ACQ, WG", (0, 0), Racy),
        ("REL, WI", "ACQ, WI", (0, 0), Racy),
        ("REL, DEV", "ACQ, DEV", (0, 1), Racy),
        ("REL, ALL", "ACQ, ALL", (0, 1), Forbidden),
    ] {
        let writer = format!("STORE(x, 1, RLX, ALL); STORE(y, 1, {release});");
        let reader = format!("int a = LOAD(y, {acquire}); int b = LOAD(x, RLX, ALL);");
        let found = outcome(&[(0, 0, &writer), (group, device, &reader)], r"1:a=1 /\ 1:b=0");
        assert_eq!(found, expected, "{release} to {acquire} in group {group} of device {device}");
    }
}

#[test]
fn fences_order_only_the_spaces_that_they_name() {
    for (data, flag, spaces, expected) in [
        ("d", "x", "GLOBAL", Forbidden),
        ("d", "x", "LOCAL", Racy),
        ("t", "s", "LOCAL", Forbidden),
        ("t", "s", "GLOBAL", Racy),
        ("d", "s", "GLOBAL", Racy),
        ("d", "s", "BOTH", Forbidden),
        ("t", "x", "BOTH", Forbidden),
    ] {
        let writer = format!("*{data} = 1; FENCE({spaces}, REL, WG); STORE({flag}, 1, RLX);");
        let reader = format!(
            "int r = 1; if (LOAD({flag}, RLX)) {{ FENCE({spaces}, ACQ, WG); r = *{data}; }}"
        );
        let found = outcome(&[(0, 0, &writer), (0, 0, &reader)], "1:r=0");
        assert_eq!(found, expected, "{data} by {flag} with {spaces}");
    }
}

#[test]
fn a_release_sequence_goes_on_through_updates_and_its_own_thread() {
    for (own, other, expected) in [
        ("STORE(y, 2, RLX);", "", Forbidden),
        ("", "if (LOAD(y, RLX) == 1) ADD(y, 1, RLX);", Forbidden),
        ("", "if (LOAD(y, RLX) == 1) STORE(y, 2, RLX);", Allowed),
        ("STORE(y, 2, RLX);", "STORE(y, 3, RLX);", Allowed),
    ] {
        let writer = format!("STORE(x, 1, RLX); STORE(y, 1, REL); {own}");
        let reader = "int a = LOAD(y, ACQ); int b = LOAD(x, RLX);";
        let threads = [(0, 0, &writer[..]), (1, 0, reader), (2, 0, other)];
        assert_eq!(outcome(&threads, r"1:a=2 /\ 1:b=0"), expected, "{own} beside {other}");
    }
}

#[test]
fn seq_cst_fences_are_ordered_within_their_scope() {
    for (fence, group, expected) in [
        ("SC, DEV", 1, Forbidden),
        ("SC, WG", 0, Forbidden),
        ("SC, WG", 1, Allowed),
        ("memory_order_acq_rel, DEV", 1, Allowed),
    ] {
        let side =
            |a, b| format!("STORE({a}, 1, RLX); FENCE(GLOBAL, {fence}); int r = LOAD({b}, RLX);");
        let threads = [(0, 0, &side("x", "y")[..]), (group, 0, &side("y", "x"))];
        assert_eq!(outcome(&threads, r"0:r=0 /\ 1:r=0"), expected, "{fence} in group {group}");
    }
}

#[test]
fn one_location_is_coherent() {
    let reader = "int a = LOAD(x, RLX); int b = LOAD(x, RLX);";
    let found = apart(&["STORE(x, 1, RLX); STORE(x, 2, RLX);", reader], "locations [1:a; 1:b; x]");
    let rising = json!([[0, 0, 2], [0, 1, 2], [0, 2, 2], [1, 1, 2], [1, 2, 2], [2, 2, 2]]);
    assert_eq!(states(&found), rising);
}

#[test]
fn no_read_sees_a_write_that_happens_after_it() {
    for (load, store, expected) in [("ACQ", "REL", Forbidden), ("RLX", "RLX", Allowed)] {
        let first = format!("int r = LOAD(x, RLX); STORE(y, 1, {store});");
        let second = format!("int r = LOAD(y, {load}); STORE(x, 1, RLX);");
        assert_eq!(outcome(&[(0, 0, &first), (1, 0, &second)], r"0:r=1 /\ 1:r=1"), expected);
    }
}

#[test]
fn a_lock_leaves_its_last_holders_value() {
    let body = "int ticket = ADD(x, 1, RLX); while (LOAD(y, ACQ) != ticket);
                *d = *d + 1; STORE(y, ticket + 1, REL);";
    let found = apart(&[body; 3], "exists (d < 3)");
    assert_eq!(states(&found), json!([[3]]));
    assert!(found["race_free"] == true && found["loop_bound_hit"] == true);
    assert_eq!(found["exhaustive"], true);
}

#[test]
fn each_update_computes_its_value() {
    let results =
        [("add", 9), ("sub", 3), ("and", 2), ("or", 7), ("xor", 5), ("min", 3), ("max", 6)];
    let calls = results.map(|(name, result)| (format!("atomic_fetch_{name}"), result));
    for (function, result) in calls.into_iter().chain([("atomic_exchange".into(), 3)]) {
        let found =
            apart(&[&format!("*x = 6; int old = {function}(x, 3);")], "locations [0:old; x]");
        assert_eq!(states(&found), json!([[6, result]]), "{function}");
    }
}

#[test]
fn a_failed_exchange_writes_back_and_only_a_weak_one_fails_spuriously() {
    let run = |before: &str, strength: &str| {
        let body = format!("{before} int ok = atomic_compare_exchange_{strength}(x, d, 9);");
        states(&apart(&[&body], "locations [0:ok; x; d]"))
    };
    assert_eq!(run("", "strong"), json!([[1, 9, 0]]));
    assert_eq!(run("", "weak"), json!([[0, 0, 0], [1, 9, 0]]));
    assert_eq!(run("*x = 4;", "strong"), json!([[0, 4, 4]]));
}

#[test]
fn a_barrier_orders_its_own_group_and_spaces() {
    for (first, second, group, expected, diverges) in [
        ("B1: barrier(GLOBAL);", "B1: barrier(GLOBAL);", 0, Forbidden, false),
        ("barrier(BOTH);", "work_group_barrier(BOTH, WG);", 0, Forbidden, false),
        ("barrier(LOCAL);", "barrier(LOCAL);", 0, Racy, false),
        ("barrier(GLOBAL);", "barrier(GLOBAL);", 1, Racy, false),
        ("B1: barrier(GLOBAL);", "B2: barrier(GLOBAL);", 0, Racy, true),
        ("barrier(GLOBAL);", "", 0, Racy, true),
        ("barrier(GLOBAL); barrier(GLOBAL);", "barrier(GLOBAL);", 0, Forbidden, true),
        (
            "A: barrier(GLOBAL); B: barrier(GLOBAL);",
            "B: barrier(GLOBAL); A: barrier(GLOBAL);",
            0,
            Racy,
            true,
        ),
    ] {
        let (writer, reader) = (format!("*d = 1; {first}"), format!("{second} int r = *d;"));
        let threads = [(0, 0, &writer[..]), (group, 0, &reader)];
        assert_eq!(outcome(&threads, "1:r=0"), expected, "{first} and {second}");
        assert_eq!(
            verdict(test(&threads, ""))["barrier_divergence"],
            diverges,
            "{first} and {second}"
        );
    }
}

#[test]
fn a_group_waits_at_a_barrier_for_its_spinning_leader() {
    let threads = [
        (0, 0, "*d = 1; STORE(x, 1, REL);"),
        (1, 0, "while (!LOAD(x, ACQ)); barrier(GLOBAL);"),
        (1, 0, "barrier(GLOBAL); int r = *d;"),
    ];
    assert_eq!(outcome(&threads, "2:r=0"), Forbidden);
    assert_eq!(verdict(test(&threads, ""))["barrier_divergence"], false);
}

#[test]
fn a_race_is_named_even_if_no_run_ends() {
    let found = apart(&["*d = 1;", "while (*d == 0);"], "exists (d=1)");
    let access = |thread, line, writes| json!({ "thread": thread, "line": line, "writes": writes, "atomic": false });
    let race = json!({ "location": "d", "accesses": [access(0, 3, true), access(1, 4, false)] });
    assert_eq!((&found["race"], states(&found)), (&race, json!([])));
    assert_eq!(found["racy_states"][0]["values"], json!([1]));
}

#[test]
fn the_filter_drops_executions_and_their_races() {
    let threads = ["*d = 1; STORE(x, 1, REL);", "int a = LOAD(x, ACQ); int b = *d;"];
    assert_eq!(apart(&threads, "exists (1:b=0)")["race_free"], false);
    let filtered = apart(&threads, "filter (1:a=1) exists (1:b=0)");
    assert_eq!((states(&filtered), &filtered["race_free"]), (json!([[1, 1]]), &json!(true)));
}

#[test]
fn operands_are_unordered_but_those_of_a_short_circuit_are_not() {
    for (expression, expected) in [
        ("LOAD(x, ACQ) & *d", Racy),
        ("LOAD(x, ACQ) && *d", Forbidden),
        ("LOAD(x, ACQ) && *d + *d", Forbidden),
        ("LOAD(x, ACQ) + *t && *d", Forbidden),
    ] {
        let reader = format!("int r = 1; if (LOAD(x, RLX)) r = {expression};");
        let threads = [(0, 0, "*d = 1; STORE(x, 1, REL);"), (1, 0, &reader)];
        assert_eq!(outcome(&threads, "1:r=0"), expected, "{expression}");
    }
}

#[test]
fn the_loop_bound_rises_until_it_is_enough_or_says_that_it_was_not() {
    let counted = "int i = 0, n = 0; while (i < 3) { if (LOAD(x, RLX)) n = n + 1; i = i + 1; }";
    let found = apart(&[counted, "STORE(x, 1, RLX);"], "locations [0:n]");
    assert_eq!(states(&found), json!([[0], [1], [2], [3]]));
    assert!(found["exhaustive"] == true && found["loop_bound_hit"] == false);

    let endless = "int n = 0; while (!LOAD(x, RLX)) n = n + 1;";
    let found = apart(&[endless, "STORE(x, 1, RLX);"], "exists (0:n=8)");
    assert!(found["reachable"] == true && found["exhaustive"] == false);
}

#[test]
fn values_may_come_out_of_thin_air_if_they_agree_with_themselves() {
    let cycle = |stored: &str| {
        let first = format!("int r = LOAD(x, RLX); STORE(y, {stored}, RLX);");
        let found = apart(&[&first, "STORE(x, LOAD(y, RLX), RLX);"], "exists (0:r > 76)");
        (found["reachable"] == true, found["thin_air"] == true)
    };
    assert_eq!(cycle("r"), (true, true));
    assert_eq!(cycle("r + 1"), (false, false));
    assert_eq!(cycle("r - r + 50 + 50"), (true, false));
}

#[test]
fn an_index_out_of_bounds_is_reported() {
    let reader = "int r = LOAD(y + LOAD(x, RLX), RLX);";
    assert_eq!(apart(&[reader], "")["out_of_bounds"], false);
    assert_eq!(apart(&[reader, "STORE(x, 1, RLX);"], "")["out_of_bounds"], true);
}

#[test]
fn an_int_location_behaves_as_an_atomic_under_atomic_functions() {
    let found = apart(&["STORE(d, 1, RLX);", "int r = LOAD(d, RLX);"], "exists (1:r=1)");
    assert_eq!((states(&found), &found["race_free"]), (json!([[0], [1]]), &json!(true)));
}

#[test]
fn a_location_in_no_address_space_is_not_synchronised() {
    let found = verdict(MAILBOX.replace("global int*", "int*"));
    assert_eq!(found["race_free"], false);
    assert!(found["notes"][0].as_str().unwrap().contains("`letter` is declared neither"));
}

#[test]
fn a_failed_exchange_has_its_own_order() {
    for (failure, expected) in [("ACQ", Forbidden), ("RLX", Allowed)] {
        let reader = format!(
            "int e = 5; atomic_compare_exchange_strong_explicit(y, &e, 9, ACQ, {failure});
             int b = LOAD(x, RLX);"
        );
        let threads = [(0, 0, "STORE(x, 1, RLX); STORE(y, 1, REL);"), (1, 0, &reader)];
        assert_eq!(outcome(&threads, r"1:e=1 /\ 1:b=0"), expected, "{failure}");
    }
}

#[test]
fn a_barrier_that_is_passed_twice_meets_its_own_round() {
    for (reader, expected) in [
        ("barrier(GLOBAL); barrier(GLOBAL); int r = *d;", Forbidden),
        ("barrier(GLOBAL); int r = *d; barrier(GLOBAL);", Racy),
    ] {
        let threads = [(0, 0, "barrier(GLOBAL); *d = 1; barrier(GLOBAL);"), (0, 0, reader)];
        assert_eq!(outcome(&threads, "1:r=0"), expected, "{reader}");
    }
}

#[test]
fn only_seq_cst_accesses_are_in_one_order() {
    for (store, load, expected) in [("SC", "SC", Forbidden), ("SC", "ACQ", Allowed)] {
        let side = |a, b| format!("STORE({a}, 1, {store}); int r = LOAD({b}, {load});");
        let threads = [(0, 0, &side("x", "y")[..]), (1, 0, &side("y", "x"))];
        assert_eq!(outcome(&threads, r"0:r=0 /\ 1:r=0"), expected, "{store} and {load}");
    }
}

#[test]
fn two_fences_on_one_space_each_are_less_than_one_on_both() {
    for (first, second, expected) in [
        ("FENCE(BOTH, REL, WG)", "FENCE(BOTH, ACQ, WG)", Forbidden),
        ("FENCE(BOTH, REL, WG)", "FENCE(LOCAL, ACQ, WG); FENCE(GLOBAL, ACQ, WG)", Racy),
    ] {
        let writer = format!("*d = 1; {first}; STORE(s, 1, RLX);");
        let reader = format!("int r = 1; if (LOAD(s, RLX)) {{ {second}; r = *d; }}");
        assert_eq!(outcome(&[(0, 0, &writer), (0, 0, &reader)], "1:r=0"), expected, "{second}");
    }
}

#[test]
fn a_plain_read_sees_no_write_that_another_thread_has_hidden() {
    for (data, flag) in [("d", "x"), ("t", "s")] {
        let first = format!("*{data} = 1; STORE({flag}, 1, REL);");
        let second =
            format!("if (LOAD({flag}, ACQ) == 1) {{ *{data} = 2; STORE({flag}, 2, REL); }}");
        let third = format!("int r = 9; if (LOAD({flag}, ACQ) == 2) r = *{data};");
        let threads = [(0, 0, &first[..]), (0, 0, &second), (0, 0, &third)];
        let found = verdict(test(&threads, &format!("locations [2:r; {data}]")));
        assert_eq!(states(&found), json!([[2, 2], [9, 1], [9, 2]]), "{data}");
    }
}

#[test]
fn only_a_write_and_another_threads_access_can_race() {
    for (first, second, expected) in [
        ("int r = *d;", "int r = *d;", Allowed),
        ("int r = *d;", "*d = 1;", Racy),
        ("int r = *d;", "ADD(d, 1, RLX);", Racy),
        ("int r = ADD(x, 1, RLX, WG);", "ADD(x, 1, RLX, WG);", Racy),
        ("int r = LOAD(x, RLX, WG);", "LOAD(x, RLX, DEV);", Allowed),
        ("int r = ADD(x, 1, RLX, WG) + ADD(x, 0, RLX, DEV);", "", Allowed),
    ] {
        let found = outcome(&[(0, 0, first), (1, 0, second)], "0:r=0");
        assert_eq!(found, expected, "{first} beside {second}");
    }
}

#[test]
fn a_fault_is_found_even_if_it_shows_in_no_state() {
    let writer = (1, 0, "STORE(x, 1, RLX); STORE(x, 2, RLX);");
    for (body, fault, expected) in [
        ("if (LOAD(x, RLX) == 2) barrier(GLOBAL);", "barrier_divergence", true),
        ("if (LOAD(x, RLX) == 3) barrier(GLOBAL);", "barrier_divergence", false),
        ("int r = LOAD(x, RLX); LOAD(y + r / 2, RLX);", "out_of_bounds", true),
        ("int r = LOAD(x, RLX); while (r == 2);", "loop_bound_hit", true),
        ("int r = LOAD(x, RLX); while (r == 2) ADD(y, 0, RLX);", "exhaustive", false),
    ] {
        assert_eq!(
            verdict(test(&[(0, 0, body), (0, 0, ""), writer], ""))[fault],
            expected,
            "{body}"
        );
    }
}

#[test]
fn a_loop_that_depends_on_no_read_runs_to_its_end() {
    let found = apart(&["int i = 0; while (i < 50) i = i + 1;"], "locations [0:i]");
    assert_eq!((states(&found), &found["loop_bound_hit"]), (json!([[50]]), &json!(false)));
}

#[test]
fn thin_air_is_sampled_through_sums_and_in_two_cycles() {
    let copy = |from: &str, to: &str| format!("int r = LOAD({from}, RLX); STORE({to}, r, RLX);");
    let doubled = "int r = LOAD(x, RLX); STORE(y, r + r - r, RLX);";
    let found = apart(&[doubled, &copy("y", "x")], "locations [0:r] exists (0:r = 7)");
    assert_eq!(states(&found), json!([[0], [1], [7], [8]]));

    let bodies = [copy("x", "y"), copy("y", "x"), copy("s", "t"), copy("t", "s")];
    let threads = bodies.each_ref().map(|body| (0, 0, body.as_str()));
    assert_eq!(outcome(&threads, r"0:r=5 /\ 2:r=6"), Allowed);
    assert_eq!(outcome(&threads, r"0:r=5 /\ 1:r=6"), Forbidden);
}

#[test]
fn the_text_of_a_verdict_has_its_race_and_racy_states() {
    let source = test(&[(0, 0, "*d = 1;"), (1, 0, "int r = *d;")], "exists (1:r=1)");
    let found = LitmusTest::parse("t", source).unwrap().model().unwrap();
    assert!(!found.race_free() && !found.reachable());
    let text = "test (t)
  Allowed states: 1
    1:r=0;  sequentially consistent
  Further states that only a race gives: 1
  * 1:r=1;  sequentially consistent
  Condition: exists (1:r=1) does not hold
  Reachable: no
  Race-free: no; on d, P0's plain write (line 3) races with P1's plain read (line 4)
";
    assert_eq!(found.to_string(), text);

    for (access, is_racy, blames_scopes) in
        [("LOAD(d, RLX, DEV)", false, false), ("LOAD(d, RLX, WG)", true, true), ("*d", true, false)]
    {
        let reader = format!("int r = {access};");
        let source = test(&[(0, 0, "STORE(d, 1, RLX);"), (1, 0, &reader)], "exists (1:r=0)");
        let found = LitmusTest::parse("t", source).unwrap().model().unwrap();
        assert!(found.reachable() && found.race_free() != is_racy, "{access}");
        assert_eq!(found.to_string().contains("do not share one scope"), blames_scopes, "{access}");
    }
}

#[test]
fn a_note_says_why_a_verdict_needs_care() {
    for (first, group, expected) in [
        ("STORE(s, 1, RLX);", 0, None),
        ("STORE(s, 1, RLX);", 1, Some("`s` is local but several work-groups use it")),
        ("barrier(GLOBAL);", 0, Some("the threads of a work-group may not all pass")),
        ("LOAD(x + LOAD(s, RLX), RLX);", 0, Some("line 3 may index outside its array")),
        ("while (!LOAD(s, RLX));", 0, Some("a loop may keep waiting")),
        ("while (!ADD(s, 0, RLX));", 0, Some("a loop ran past the bound of 8 rounds")),
    ] {
        let found =
            verdict(test(&[(0, 0, first), (group, 0, "STORE(s, 2, RLX);")], "exists (x=0)"));
        let notes = found["notes"].as_array().unwrap();
        assert_eq!(notes.len(), usize::from(expected.is_some()), "{first}: {notes:?}");
        for (note, expected) in notes.iter().zip(expected) {
            assert!(note.as_str().unwrap().starts_with(expected), "{note}");
        }
    }
    assert_eq!(verdict("OPENCL t {} P0 (int* unused) {} exists (unused=0)")["notes"], json!([]));
}

#[test]
fn a_race_is_found_in_a_run_that_ends_in_a_state_already_seen() {
    for reader in ["if (LOAD(x, RLX)) *d = 2;", "if (!LOAD(x, RLX)); else *d = 2;"] {
        let found = apart(&["*d = 1; STORE(x, 1, RLX);", reader], "exists (y=0)");
        assert_eq!(found["race"]["location"], "d", "{reader}");
    }
}

#[test]
fn a_loop_that_only_waits_may_have_a_fence_and_an_assignment() {
    let waiter = "int go = 0; while (!go) { go = LOAD(x, RLX) == 1; FENCE(GLOBAL, ACQ, DEV); }";
    assert_eq!(apart(&[waiter, "STORE(x, 1, RLX);"], "")["exhaustive"], true);
}

#[test]
fn a_volatile_access_still_races_and_is_named_as_volatile() {
    let found = apart(&["*d = 1;", "int r = *(volatile global int*)d;"], "exists (1:r=1)");
    let [write, read] = [0, 1].map(|index| &found["race"]["accesses"][index]["volatile"]);
    assert_eq!((write, read), (&Value::Null, &json!(true)));

    let source = MAILBOX.replace("memory_order_acquire", "memory_order_relaxed");
    let text = LitmusTest::parse("t", source).unwrap().model().unwrap().to_string();
    let race = "P0's plain write (line 8) races with P1's volatile read (line 18), as `volatile` \
                does not make an access atomic";
    assert!(text.contains(race), "{text}");
}

/// The cycle is in global happens-before, through a barrier on global memory and a flag in local
/// memory. The flag's accesses are not on it, so no axiom about reads sees it.
#[test]
fn happens_before_has_no_cycle_even_if_no_access_is_on_it() {
    for (spaces, expected) in [("BOTH", Forbidden), ("LOCAL", Allowed)] {
        let before = format!("int r = LOAD(s, RLX); FENCE({spaces}, ACQ, WG); barrier(GLOBAL);");
        let after = format!("barrier(GLOBAL); FENCE({spaces}, REL, WG); STORE(s, 1, RLX);");
        assert_eq!(outcome(&[(0, 0, &before), (0, 0, &after)], "0:r=1"), expected, "{spaces}");
    }
}

#[test]
fn thin_air_is_sampled_at_each_constant_and_at_what_the_cycle_makes_of_it() {
    for (stored, expected) in [
        ("r + 40 - 40", json!([[0], [1], [40], [41]])),
        // No guess has both bits. The cycle makes 6 of most of them, and 7 of 1 and 5.
        ("r | 2 | 4", json!([[0], [6], [7]])),
    ] {
        let first = format!("int r = LOAD(x, RLX); STORE(y, {stored}, RLX);");
        let found = apart(&[&first, "STORE(x, LOAD(y, RLX), RLX);"], "locations [0:r]");
        assert_eq!(states(&found), expected, "{stored}");
    }
}

/// Plain locations have no modification order, so nothing makes two reads agree on one.
#[test]
fn plain_reads_may_see_two_racing_writes_in_any_order() {
    let reader = "int f = LOAD(x, ACQ); int g = LOAD(y, ACQ); int a = *d; int b = *d; int c = *d;";
    let threads = ["*d = 1; STORE(x, 1, REL);", "*d = 2; STORE(y, 1, REL);", reader];
    let found = apart(&threads, r"exists (2:a=1 /\ 2:b=2 /\ 2:c=1)");
    assert!(found["reachable"] == true && found["race_free"] == false);
}
