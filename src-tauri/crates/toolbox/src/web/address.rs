//! Which addresses a page may be fetched from. Nothing here touches the network.

use std::{
    net::{IpAddr, Ipv4Addr, Ipv6Addr},
    sync::LazyLock,
};

use ipnet::IpNet;
use url::Url;

/// What IANA's registries of special addresses mark as not reachable from everywhere, and multicast.
static SPECIAL: LazyLock<Vec<IpNet>> = LazyLock::new(|| {
    let networks = "0.0.0.0/8 10.0.0.0/8 100.64.0.0/10 127.0.0.0/8 169.254.0.0/16 172.16.0.0/12 192.0.0.0/24 \
        192.0.2.0/24 192.88.99.0/24 192.168.0.0/16 198.18.0.0/15 198.51.100.0/24 203.0.113.0/24 224.0.0.0/3 \
        2001::/23 2001:db8::/32 3fff::/20";
    networks.split(' ').map(|network| network.parse().expect("the list is fixed")).collect()
});

pub fn is_public(address: IpAddr) -> bool {
    if let IpAddr::V6(address) = address {
        if let Some(inner) = carried(address) {
            return is_public(inner.into());
        }
        // Only 2000::/3 is given out for the internet.
        if address.segments()[0] >> 13 != 1 {
            return false;
        }
    }
    !SPECIAL.iter().any(|network| network.contains(&address))
}

/// The IPv4 address that a mapped, NAT64 or 6to4 address stands for.
fn carried(address: Ipv6Addr) -> Option<Ipv4Addr> {
    match address.segments() {
        [0, 0, 0, 0, 0, 0xffff, high, low] | [0x64, 0xff9b, 0, 0, 0, 0, high, low] | [0x2002, high, low, ..] => {
            Some((u32::from(high) << 16 | u32::from(low)).into())
        }
        _ => None,
    }
}

/// Whether the user's list names the URL's host, alone or with its port, or is `*`.
pub fn is_allowed(url: &Url, private_hosts: &[String]) -> bool {
    let host = url.host_str().unwrap_or_default();
    let names = ["*", host, &format!("{host}:{}", url.port_or_known_default().unwrap_or_default())];
    private_hosts.iter().any(|allowed| names.iter().any(|name| name.eq_ignore_ascii_case(allowed)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_addresses_on_the_internet_are_public() {
        let public = "1.1.1.1 9.255.255.255 11.0.0.0 100.63.255.255 100.128.0.0 172.15.255.255 172.32.0.0 \
            223.255.255.255 2606:4700::1 ::ffff:1.1.1.1 64:ff9b::1.1.1.1 2002:101:101::";
        let private = "0.0.0.0 10.0.0.1 100.64.0.1 127.0.0.1 127.255.0.1 169.254.1.1 172.16.0.0 172.31.255.255 \
            192.168.1.1 198.19.0.1 224.0.0.1 255.255.255.255 :: ::1 ::127.0.0.1 ::ffff:127.0.0.1 ::ffff:10.0.0.1 \
            64:ff9b::10.0.0.1 64:ff9b:1::1 2002:7f00:1:: 2001::1 2001:db8::1 fc00::1 fd00::1 fe80::1 fec0::1 ff02::1";
        for (addresses, expected) in [(public, true), (private, false)] {
            for address in addresses.split(' ') {
                assert_eq!(is_public(address.parse().unwrap()), expected, "{address}");
            }
        }
    }

    #[test]
    fn the_list_allows_a_host_or_one_of_its_ports() {
        for (entry, url, expected) in [
            ("Wiki.lan", "http://wiki.LAN:81/a", true),
            ("wiki.lan:443", "https://wiki.lan/", true),
            ("wiki.lan:443", "http://wiki.lan/", false),
            ("wiki.lan", "http://wiki.lan.example/", false),
            ("wiki.lan", "http://wiki.lan@other.lan/", false),
            ("[::1]:3000", "http://[::1]:3000/", true),
            ("*", "http://localhost/", true),
        ] {
            assert_eq!(is_allowed(&url.parse().unwrap(), &[entry.into()]), expected, "{entry} {url}");
        }
    }
}
