//! The part of the browser's WebTransport that is used here. web-sys has it only behind a compiler flag,
//! which every adopter would have to set.

use std::time::Duration;

use js_sys::{Object, Promise, Reflect, Uint8Array};
use wasm_bindgen::prelude::*;

#[wasm_bindgen]
extern "C" {
    #[derive(Clone)]
    #[wasm_bindgen(js_name = WebTransport)]
    pub type BrowserSession;
    #[wasm_bindgen(constructor, catch, js_class = WebTransport)]
    pub fn new(url: &str, options: &Object) -> Result<BrowserSession, JsValue>;
    #[wasm_bindgen(method, getter)]
    pub fn ready(this: &BrowserSession) -> Promise;
    #[wasm_bindgen(method, getter)]
    pub fn closed(this: &BrowserSession) -> Promise;
    #[wasm_bindgen(method, getter)]
    pub fn datagrams(this: &BrowserSession) -> Datagrams;
    #[wasm_bindgen(method, catch)]
    pub fn close(this: &BrowserSession) -> Result<(), JsValue>;

    pub type Datagrams;
    #[wasm_bindgen(method, getter)]
    pub fn readable(this: &Datagrams) -> Readable;
    #[wasm_bindgen(method, getter)]
    pub fn writable(this: &Datagrams) -> Option<Writable>;
    #[wasm_bindgen(method, catch, js_name = createWritable)]
    pub fn create_writable(this: &Datagrams) -> Result<Writable, JsValue>;

    pub type Readable;
    #[wasm_bindgen(method, js_name = getReader)]
    pub fn get_reader(this: &Readable) -> Reader;

    pub type Reader;
    #[wasm_bindgen(method)]
    pub fn read(this: &Reader) -> Promise;

    pub type Writable;
    #[wasm_bindgen(method, js_name = getWriter)]
    pub fn get_writer(this: &Writable) -> Writer;

    pub type Writer;
    #[wasm_bindgen(method, getter = desiredSize)]
    pub fn desired_size(this: &Writer) -> Option<f64>;
    #[wasm_bindgen(method)]
    pub fn write(this: &Writer, datagram: &Uint8Array) -> Promise;

    #[wasm_bindgen(js_name = setTimeout)]
    fn set_timeout(callback: &JsValue, milliseconds: u32);
}

pub fn object(fields: &[(&str, JsValue)]) -> Object {
    let object = Object::new();
    fields.iter().for_each(|(name, value)| set(&object, name, value));
    object
}

/// A browser ignores a setting that it does not know.
pub fn set(object: &JsValue, name: &str, value: &JsValue) {
    let _only_a_tuning = Reflect::set(object, &name.into(), value);
}

/// Keeps a rejected promise out of the console. The reader learns of every failure too.
pub fn ignore_failure(promise: &Promise) {
    thread_local! {
        static IGNORE: Closure<dyn FnMut(JsValue)> = Closure::new(drop::<JsValue>);
    }
    let _settles_either_way = IGNORE.with(|ignore| promise.catch(ignore));
}

pub fn after(delay: Duration, call: impl FnOnce() + 'static) {
    set_timeout(&Closure::once_into_js(call), delay.as_millis() as u32);
}
