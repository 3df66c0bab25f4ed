//! What a fence test does, as text for reports. Its kernel is generic, and far harder to read.

use super::{FenceTest, Form, Pattern, Span};

impl FenceTest {
    pub(super) fn source(&self) -> String {
        let (memory, scope, place) = match self.span {
            Span::GlobalDevice => ("global", "device", "work-groups"),
            Span::GlobalGroup => ("global", "work_group", "sub-groups of one work-group"),
            Span::LocalGroup => ("local", "work_group", "sub-groups of one work-group"),
        };
        let fence = |order: &str| format!("fence({memory}, {order}, {scope});");
        let (threads, forbidden) = match self.pattern {
            Pattern::MessagePassing => (self.message_passing(fence), "flag=1 data=0"),
            Pattern::StoreBuffering => {
                let thread = |own: &str, load: &str| {
                    [format!("atomic_store({own}, 1);"), fence("seq_cst"), load.to_owned()]
                };
                let threads =
                    [thread("x", "r0 = atomic_load(y);"), thread("y", "r1 = atomic_load(x);")];
                (threads, "r0=0 r1=0")
            }
        };
        let words = match self.form {
            Form::Atomic | Form::PlainData => "",
            Form::Block => "// The data is eight words.\n",
            Form::RacyBlock => "// The data and the flag are eight volatile words each.\n",
        };
        let order = if self.odd_writer { "// P0 is the odd sub-group of each pair.\n" } else { "" };
        let [first, second] = threads.map(|lines| lines.join("\n  "));
        format!(
            "// An outline of the kernel in spirv/litmus/fences.cl.\n\
             // The threads are in different {place}.\n{order}\
             // Locations are in {memory} memory, and begin as 0. Atomics are relaxed.\n{words}\
             P0 {{\n  {first}\n}}\nP1 {{\n  {second}\n}}\nforbidden: {forbidden}\n"
        )
    }

    fn message_passing(&self, fence: impl Fn(&str) -> String) -> [[String; 3]; 2] {
        let (write_data, read_data) = match self.form {
            Form::Atomic => ("atomic_store(d, 5);", "data = atomic_load(d);"),
            Form::PlainData | Form::Block => ("*d = 5;", "data = flag ? *d : 0;"),
            Form::RacyBlock => ("*d = 5;", "data = *d;"),
        };
        let (release, write_flag, read_flag, acquire) = match self.form {
            Form::RacyBlock => ("acq_rel", "*f = 1;", "flag = *f;", "acq_rel"),
            _ => ("release", "atomic_store(f, 1);", "flag = atomic_load(f);", "acquire"),
        };
        [
            [write_data.to_owned(), fence(release), write_flag.to_owned()],
            [read_flag.to_owned(), fence(acquire), read_data.to_owned()],
        ]
    }
}
