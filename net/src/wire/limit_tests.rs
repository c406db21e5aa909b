//! Decoding against the allocator's own count, for each kind of container.

use std::any::type_name;
use std::collections::{BTreeMap, BTreeSet, BinaryHeap, HashMap, HashSet, LinkedList, VecDeque};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::Malformed;
use super::codec::{decode, decode_fixed, encode, encode_fixed};

const LIMIT: u64 = 2 << 20;
const INPUT_LIMIT: u64 = 4096;

/// One byte on the wire, and 264 in memory.
type Wide = Option<[u64; 32]>;
const NONE: Wide = None;

#[derive(Serialize, Deserialize)]
#[serde(transparent)]
struct Transparent(Option<Box<Transparent>>);

/// Whether `bytes` were accepted, and the most memory that was in use at once.
fn peak<T>(decode: fn(&[u8]) -> Result<T, Malformed>, bytes: &[u8]) -> (bool, u64) {
    let mut accepted = false;
    let memory = allocation_counter::measure(|| accepted = decode(bytes).is_ok());
    (accepted, memory.bytes_max)
}

/// Decodes ever longer lists of `element` as a `T`, up to the first that is refused. No peak may
/// pass the limit, and the refusal may not come while less than an eighth of it is in use.
#[track_caller]
fn holds_the_limits<T: Serialize + DeserializeOwned, E: Serialize>(element: fn(u32) -> E) {
    let list = |count: u32| (0..count).map(element).collect::<Vec<_>>();
    let check = |limit: u64, attempt: &dyn Fn(u32) -> (bool, u64)| {
        let mut count = 0;
        loop {
            let (accepted, bytes) = attempt(count);
            assert!(bytes <= limit, "{count} in a {} took {bytes} B", type_name::<T>());
            if !accepted {
                assert!(bytes > limit / 8, "{} was refused at {bytes} B", type_name::<T>());
                break;
            }
            count += 1 + count / 4;
        }
    };
    check(LIMIT, &|count| peak(decode::<T>, &encode(&list(count)).unwrap()));
    check(INPUT_LIMIT, &|count| peak(decode_fixed::<T>, &fixed_width(&list(count))));
}

#[test]
fn arrays_hold_the_limits_as_they_double() {
    holds_the_limits::<Vec<Wide>, _>(|_| NONE);
    holds_the_limits::<VecDeque<Wide>, _>(|_| NONE);
    holds_the_limits::<BinaryHeap<Wide>, _>(|_| NONE);
    holds_the_limits::<Box<[Wide]>, _>(|_| NONE);
    holds_the_limits::<Box<[u32]>, _>(|_| 0u32);
    holds_the_limits::<Vec<u64>, _>(|_| 0u64);
    holds_the_limits::<Vec<Vec<Wide>>, _>(|_| vec![NONE]);
    holds_the_limits::<Vec<Vec<Vec<u8>>>, _>(|_| vec![vec![0u8]]);
    holds_the_limits::<Vec<String>, _>(|_| "a".repeat(100));
    holds_the_limits::<Vec<Box<str>>, _>(|_| "a".repeat(100));
    holds_the_limits::<Vec<std::ffi::CString>, _>(|_| "a".repeat(100));
}

#[test]
fn maps_sets_and_lists_hold_the_limits() {
    holds_the_limits::<HashMap<u32, Wide>, _>(|key| (key, NONE));
    holds_the_limits::<HashMap<u32, u128>, _>(|key| (key, 0u128));
    holds_the_limits::<BTreeMap<u32, Wide>, _>(|key| (key, NONE));
    holds_the_limits::<HashSet<u32>, _>(|key| key);
    holds_the_limits::<BTreeSet<(u32, Wide)>, _>(|key| (key, NONE));
    holds_the_limits::<LinkedList<u8>, _>(|_| 0u8);
    holds_the_limits::<Vec<BTreeMap<u8, Wide>>, _>(|_| vec![(0u8, NONE)]);
    holds_the_limits::<Vec<BTreeSet<u64>>, _>(|_| (0..12u64).collect::<Vec<_>>());
    holds_the_limits::<Vec<HashSet<u8>>, _>(|_| vec![0u8]);
}

#[test]
fn boxes_hold_the_limits_wherever_they_are() {
    #[derive(Serialize, Deserialize)]
    struct Newtype(Box<Wide>);
    #[derive(Serialize, Deserialize)]
    enum Variants {
        Newtype(Box<Wide>),
        Tuple(u8, Box<Wide>),
        Struct { inner: Newtype },
    }
    holds_the_limits::<Vec<Box<Wide>>, _>(|_| NONE);
    holds_the_limits::<Vec<Box<u64>>, _>(|_| 0u64);
    holds_the_limits::<Vec<Option<Box<Wide>>>, _>(|_| Some(NONE));
    holds_the_limits::<Vec<Option<Box<Wide>>>, _>(|_| None::<Wide>);
    holds_the_limits::<Vec<Newtype>, _>(|_| NONE);
    holds_the_limits::<Vec<Transparent>, _>(|_| Some(Some(Some(Some(None::<()>)))));
    holds_the_limits::<Vec<Variants>, _>(|_| Variants::Newtype(Box::new(NONE)));
    holds_the_limits::<Vec<Variants>, _>(|_| Variants::Tuple(0, Box::new(NONE)));
    holds_the_limits::<Vec<Variants>, _>(|_| Variants::Struct { inner: Newtype(Box::new(NONE)) });
    holds_the_limits::<BTreeMap<u32, Box<Wide>>, _>(|key| (key, NONE));
}

#[test]
fn a_forged_length_reserves_nothing() {
    let forged = encode(&1_000_000u64).unwrap();
    assert_eq!(peak(decode::<Vec<u64>>, &forged), (false, 0));
    assert_eq!(peak(decode::<HashMap<u64, u64>>, &forged), (false, 0));
    assert_eq!(peak(decode::<String>, &forged), (false, 0));
    assert_eq!(peak(decode::<std::ffi::CString>, &forged), (false, 0));
}

#[test]
fn elements_of_no_size_are_not_endless() {
    let many = encode(&10_000_000u64).unwrap();
    assert!(decode::<Vec<()>>(&many).is_err());
    assert!(decode::<BTreeSet<()>>(&many).is_err());
    assert!(decode::<BTreeMap<(), ()>>(&many).is_err());
    assert_eq!(decode(&[3]), Ok(vec![(); 3]));
}

#[test]
fn recursive_types_cannot_overflow_the_stack() {
    #[derive(Serialize, Deserialize)]
    enum Chain {
        End,
        Link(Box<Chain>),
    }
    #[derive(Serialize, Deserialize)]
    struct Tree(Vec<Tree>);
    /// Each takes 16 KiB of stack several times over while the next is being decoded.
    #[derive(Serialize, Deserialize)]
    #[expect(clippy::large_enum_variant)]
    enum Heavy {
        End,
        Link(Box<Heavy>),
        Load([[u128; 32]; 32]),
    }

    let nested = |depth: usize| [vec![1; depth], vec![0]].concat();
    // Half of what Windows gives a main thread.
    let thread = std::thread::Builder::new().stack_size(512 << 10).spawn(move || {
        assert!(decode::<Chain>(&nested(127)).is_ok());
        assert!(decode::<Chain>(&nested(128)).is_err());
        assert!(decode::<Tree>(&nested(60)).is_ok());
        assert!(decode::<Heavy>(&nested(1)).is_ok());
        assert!(decode::<Heavy>(&nested(100)).is_err());
        assert!(decode::<Chain>(&nested(200_000)).is_err());
        assert!(decode::<Tree>(&nested(200_000)).is_err());
        assert!(decode::<Transparent>(&nested(200_000)).is_err());
    });
    thread.unwrap().join().unwrap();
}

#[test]
fn honest_values_as_large_as_a_message_still_decode() {
    #[track_caller]
    fn survives<T: Serialize + DeserializeOwned + PartialEq>(value: T) {
        assert!(decode(&encode(&value).unwrap()) == Ok(value));
    }
    const MESSAGE: usize = 256 << 10;
    survives(vec![7u8; MESSAGE]);
    survives(vec![7u32; MESSAGE]);
    survives(Some(VecDeque::from(vec![7u32; MESSAGE])));
    survives(vec![7u8; MESSAGE].into_boxed_slice());
    survives(vec![u64::MAX; MESSAGE / 9]);
    survives(vec![[1.5f32; 3]; MESSAGE / 12]);
    survives("a".repeat(MESSAGE));
    survives(vec![(String::from("a name"), Some(7u16)); MESSAGE / 9]);
    survives((0..MESSAGE as u32 / 6).map(|key| (key, key)).collect::<HashMap<_, _>>());
    survives(vec![[[[7u8; 32]; 32]; 32]; 7]);

    let input = (vec![7u8; 50], String::from("a name"), BTreeMap::from([(1u8, 1.5f32)]));
    assert_eq!(decode_fixed(&encode_fixed(&input, 128).unwrap()), Ok(input));
}

/// What a dishonest peer would send, with no check of its own.
fn fixed_width(value: &impl Serialize) -> Vec<u8> {
    let config = bincode::config::standard().with_fixed_int_encoding();
    bincode::serde::encode_to_vec(value, config).unwrap()
}
