//! What `KERN_PROCARGS2` gives: the count of arguments, the program's path, padding, the arguments,
//! and the environment. A NUL ends each string.

/// The arguments and the environment.
pub fn split(answer: &[u8]) -> Option<(&[u8], &[u8])> {
    let (count, rest) = answer.split_first_chunk()?;
    let path_end = rest.iter().position(|&byte| byte == 0)?;
    let padding = rest[path_end..].iter().take_while(|&&byte| byte == 0).count();
    let strings = &rest[path_end + padding..];
    let arguments = strings.split_inclusive(|&byte| byte == 0);
    let length = arguments.take(u32::from_ne_bytes(*count) as usize).map(<[u8]>::len).sum();
    Some(strings.split_at(length))
}
