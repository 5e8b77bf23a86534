// The addresses of a cluster with simulated nodes.
//
// They are multicast addresses that IANA holds in reserve (RFC 5771). Kubernetes takes them, but TCP cannot connect to
// one (RFC 1122, 4.2.3.10), so a dial fails at once whatever the routes. Every unicast range, even 198.18.0.0/15 or
// 240.0.0.0/4, holds real hosts on some network.

/** Each is the first two numbers of a /16. */
export const podPrefix = "229.244";
export const nodePrefix = "229.172";
export const loadBalancerPrefix = "229.18";

export const defaultServiceCIDR = "229.96.0.0/16";
/** For a suite that names an address in it. A kept cluster whose record names no range has it too. */
export const privateServiceCIDR = "10.0.0.0/16";

export const canBeDialled = (address: string): boolean => !/^2(2[4-9]|3\d)\./.test(address);
