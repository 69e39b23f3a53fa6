/// A Markdown table that prints each row as it is measured.
pub struct Table {
    widths: Vec<usize>,
}

impl Table {
    /// Prints the title and the header.
    pub fn new(title: &str, columns: &[&str]) -> Self {
        let least = |column| if column == 0 { 28 } else { 10 };
        let widths = columns.iter().enumerate().map(|(i, name)| name.len().max(least(i)));
        let table = Self { widths: widths.collect() };
        println!("\n### {title}\n");
        table.row(columns);
        table.row(&table.widths.iter().map(|&width| "-".repeat(width)).collect::<Vec<_>>());
        table
    }

    /// Prints one row.
    pub fn row(&self, cells: &[impl AsRef<str>]) {
        for (cell, width) in cells.iter().zip(&self.widths) {
            print!("| {:width$} ", cell.as_ref());
        }
        println!("|");
    }
}

/// Seconds in the unit that reads best.
pub fn time(seconds: f64) -> String {
    match seconds {
        ..1e-6 => format!("{:.2} ns", seconds * 1e9),
        ..1e-3 => format!("{:.2} us", seconds * 1e6),
        ..1.0 => format!("{:.2} ms", seconds * 1e3),
        _ => format!("{seconds:.2} s"),
    }
}
