use wakeline::prelude::*;

fn used_during_the_scope(mut data: Vec<f32>) {
    Cpu::new().borrow_scope(|scope| {
        let _view = scope.view_mut("data", &mut data);
        data.clear();
    });
}

fn dropped_during_the_scope() {
    Cpu::new().borrow_scope(|scope| {
        let data = [1.0];
        let _view = scope.view("data", &data);
    });
}

fn main() {}
