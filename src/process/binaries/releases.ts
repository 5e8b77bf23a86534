// The official archives that we download, in order of preference.
import { type BinaryName, opaVersion } from "./catalog.ts";

export interface Release {
  /** The Kubernetes version, or that of its single binary. */
  version: string;
  /** The folder in the archive that holds the binaries, or empty. Without it, the download is the binary itself. */
  folder?: string;
  binaries: BinaryName[];
  url(platform: string): string;
  /** By platform, named as Go names them. */
  sha512?: Record<string, string>;
  /** For projects that publish no SHA-512. */
  sha256?: Record<string, string>;
}

/** Checksums are published in envtest-releases.yaml, in the repository kubernetes-sigs/controller-tools. */
function envtest(version: string, sha512: Release["sha512"]): Release {
  const base = "https://github.com/kubernetes-sigs/controller-tools/releases/download";
  return {
    version,
    folder: "controller-tools/envtest",
    binaries: ["etcd", "kube-apiserver", "kubectl"],
    url: (platform) => `${base}/envtest-v${version}/envtest-v${version}-${platform}.tar.gz`,
    sha512,
  };
}

/** Checksums are published in CHANGELOG/, in the repository kubernetes/kubernetes. There are none for macOS. */
function kubernetesServer(version: string, sha512: Release["sha512"]): Release {
  return {
    version,
    folder: "kubernetes/server/bin",
    binaries: ["kube-apiserver", "kube-controller-manager", "kube-scheduler", "kubectl", "kubelet", "kube-proxy"],
    url: (platform) => `https://dl.k8s.io/v${version}/kubernetes-server-${platform}.tar.gz`,
    sha512,
  };
}

export const releases: Release[] = [
  envtest("1.30.3", {
    "linux-amd64":
      "0e5948511e35156e8aba263fd878983b11aad82d0f74b5507a9804b9d101583f1c484281690c6ff1a3678ed038c874915592759374084b78b57ade3dd1266c1d",
    "linux-arm64":
      "b25c45d4737922e12343344b2824d2681c0066f92242d59bb9ca2f3d15253f1b0eaa88f565d98fc6fcb0df24e679169ed0ecdc47782a4e2587dde76b19abbb0d",
    "darwin-amd64":
      "5635beb6e08a228318a43d9df27ba92879c8ce553a396e18330632b85b4724b3f2c49cb41c550c1629906f583bb3326f977c74145726b8727c846d14363d3373",
    "darwin-arm64":
      "878eed3016fbc505cab310b49be2badb2db88eaaa02fa21c448c0ff596d5cfd28f94db29432050eb27f1a7afea71157edcb4fe6148f28e63bf4668ab7d5d8b5b",
  }),
  envtest("1.31.0", {
    "linux-amd64":
      "5d96ae284610863ce5974e030aecd2eaad693f3210103ca778107aa0ea00f6f1d0a7b1b34aa74d7257cb0d7f713c2da365beba89b1d60823ce56c7b84b935423",
    "linux-arm64":
      "72f5c8fd615c9db62eeb66e30edfda0f3879bffa3577c5776ec83363c018d7f51c174ac5ea807414072a21f8151a7bdf9826f414543f690686550e49db202ca0",
    "darwin-amd64":
      "d681838609a1b0856e731888e0db0a1191003e1021801b5969b7d7084130076b30b2d99e53e460f1c5202b3308354a2118bd4a330d06d97797ef009dd56e256e",
    "darwin-arm64":
      "e42c27e1ee90d13d56189e665d4c79b7a34f637581fc7e20b028a3c16b22b85060760eb91ca79901bc1c22dcd0d66ef41a0f760c2f1ae65265f0576e4109d87d",
  }),
  envtest("1.32.0", {
    "linux-amd64":
      "3a9584af30d041c42893d8f7a860aa434976d4aee479cf2e9a50a9e5677dcc83d3012a2146a6feb5b2e95a7b3c6f657ae9c591745981262da8b06e4b61dcdf17",
    "linux-arm64":
      "ce6e44c5a3e99b595138cde396c1b179095db477be8ccd9f05cbd135bc15c391000d6e146907922872f0199b9c13a7e8ab6b5402f8cae3522514f0ef65914000",
    "darwin-amd64":
      "a7824ff8ae9c5062bcbde243a7a3a1c76e02de0c92e2b332daf1954405aeded856023f277d74197862d0d5909e9e1dca451b5f2e84796e451ad6011ec98f8433",
    "darwin-arm64":
      "728c66ef9c2503dd1eda1a398f57a04829ab7033e1007b5e23d6cc865e8ac5a753e4986847c8f5b76b3497ae4e3e468120e25ec5dfe3a3b1901d3ff20b97a7f9",
  }),
  envtest("1.33.0", {
    "linux-amd64":
      "2cb7f5468ed7cea1492f971b715bcc27069e824cf7d5927b7f127f1e8c75cf086eea050543cdb5f79faee0a2bf775f160adf27443aa7ee845d962d04e9d43ac9",
    "linux-arm64":
      "366ba32b2154c16e0ce952ed69731feefed187c88030f76a14bda5921a498d0aa25528629fc41c225cf78c91fd4a424a472e38efec91e8fcbd254fac0e150a54",
    "darwin-amd64":
      "71a387a4cac32b17e22046df594090b6503fc074be8caae78bc80ef83949e292a1290eefe725acd41ce4bec730f7442006f2a9eb19d8e2d4d9df2feb67da04ba",
    "darwin-arm64":
      "623dc02432905e58738c5611b8b0808437762755003dbaee266ded27dfe9a37d5a75ed6578ac4fbb261c7cd19c0199a7428de77b40b2f881912a4468c4d98d61",
  }),
  envtest("1.34.1", {
    "linux-amd64":
      "c5e7c237ae18a8c65d0df1214b864ecd19aa9ff4f1383dbd477c202546d778c0f74efe15750ec38f57d8de26ba17cd62f404446cdd3c975399a5d4589de35cdd",
    "linux-arm64":
      "bf13d2456183e66d084e28e1c9eed6a408fb77a06d8d1fd0461a7d9bc0c90b63d29ea67870b28f80d1f992acb026007d6f43987753c859c81d6a78bc1ca2c903",
    "darwin-amd64":
      "d9e0464dc1708c36ab41147b5e364c8b8e201eafc14c299dcbe58ebeaa82c651b8e834647167a951ded8c6d08c616aadbae1673a54743f9c8fa15a278c78c0c0",
    "darwin-arm64":
      "43d7c10b74100d20044df7c73be03e26f8243a9cb7c1d3035e581ee7bb0c7ffcaf759b9e182186b5bb2f47d1608835414ca443181a02d9ecb6c9cf04b43e3809",
  }),
  envtest("1.35.0", {
    "linux-amd64":
      "130369c16f076e724d089189afaede960316f5f5dea6cf57be7a4fc6f09c77342893192509790e4056e116e232dff832ed863f5bd55dcb55d38f3ab834828a11",
    "linux-arm64":
      "e53e2b88398f5b9503e3f074d82a2dcb090c708b34940848607ce658138a5d4a25962e042ab683ccc026a8a6c90c0be7f658e42dde0887369d73c3b68e2fc86c",
    "darwin-amd64":
      "fccc583ba6d322c88a8c56f7876090a7ad63460046a4bcae414093b23ce68a75f172ca7484b7c7475b707657eca5108a8ad3fd85e1b4f70a6c99ca2f22dbd6b2",
    "darwin-arm64":
      "bb5d0bb3975956331b0aa0c039955b4c4dc6c5c288e5af369364c7d2fbeac11a025227dabb127569080b259dd29b697cc77fa77abd27ae26721ddb23e8ee0613",
  }),
  envtest("1.36.2", {
    "linux-amd64":
      "ea743186c8a799f5cf8faf16969f86189d003cb7d130e0ac4b58789f1e5748dcf30ebe91c837a10d5ac415383da3e10b9e64d65785c938c23e739781cfb76f08",
    "linux-arm64":
      "2d72ee985a8e262a3c57dc9f7f0fd891f6a8c7bf7ebaa2db6dc6d8eac8ae28181afe51c1f368b67756cdb40b10de9b205609e1726e5f27f7c6d824dd9c6649ac",
    "darwin-amd64":
      "b4fe9f973cd1992e3880f8b230ed32c0c243b83371591e3e3315f4404df2cdbef8ee94eeb9bb245b7e5feb987d5c4a76c43e0877654ab73f00d7bbc2b9984514",
    "darwin-arm64":
      "9278f9e5af556b2f1f2d139769c1f0d717c7b4426917fdebdba898bcb725a916e4910d6160886194ff9be9589ea7c5c32c2b8ae0754703874b7c8ba8ddfc41ce",
  }),
  kubernetesServer("1.30.13", {
    "linux-amd64":
      "b4e7d52a49328bc634f00f0787c14cc7e93c6ae0238b938798268c1eab1cb371fc6993981be0274ed0fbfb48161de4625b3c187c032db02ece584e1728b7d3dd",
    "linux-arm64":
      "a060344fe712590792c9054c5e91e723140ed7b37dd3268648e75cd101845105c49c8386e32162787c2b7a4566428d56536e309eec46119cc8d6c7c88cad90ee",
  }),
  kubernetesServer("1.31.14", {
    "linux-amd64":
      "b3c4ab211476fc9a3a9514eb85ff9f944d0073ddca4ade96387c01629387340d046b0d2dd7f6efb5953d83ef12b64e2939e45f1cf81649028322ef7cb876f171",
    "linux-arm64":
      "5af82e7115b0b672877998b5451eb54b425b5bbba1028ba133b5124abf2d4c0f906e36ce383f1b4dd47c647122e7175901031afc36fc809da01e11ce8ca3b5ac",
  }),
  kubernetesServer("1.32.11", {
    "linux-amd64":
      "9a463f9383e5425c88c81ed55928bb289cdfe206ecd5dba99d13ab3ecdee675448e1c01ee4f9d073e4b992fd7345390ad936ba216fd7a941ca73b1ace0dea85e",
    "linux-arm64":
      "2f9a3959790b18e6adaf7a9dca5fea513e1a3fdc01206905320674e0c0e9fc75aea6e606e24dc84ae8459d656ba4e55cbdea09f784f3eba190a1fc20433006a0",
  }),
  kubernetesServer("1.33.4", {
    "linux-amd64":
      "dc91e00247992e242bd88f7d694f1d090b84211c8440674d14ff37694dfd8241faad4e4f4762e16f9144e337863b4ac388d27cc7597d3b327640f82a4c949823",
    "linux-arm64":
      "b8c277f1774f4f15fede8d5489707f71f9ec7ebbdc1f5ebfe08b64f067aab9cf4270b33192eb85d571d061db46b4ec33b8f0f4ae961d828f85866fe450902548",
  }),
  kubernetesServer("1.34.3", {
    "linux-amd64":
      "6dacc62cf3def4873c680bd308fa88eb0ee857e4ca4e19723921172f7e6d4f7f774ea7742d59fa051807856896affb4fe86e55fc2612e2c3f729e5e10cde3200",
    "linux-arm64":
      "788e89509219b22e08ec436bc4ba39ccf47237b78253bdb26b1d2287c22d2edabacb8f2102d657fd259e3c7d2d2b671ba33ca60383beabd480873bcc30773d7b",
  }),
  kubernetesServer("1.35.0", {
    "linux-amd64":
      "23af53c49de841a0d5c19d9525d820cecc9d55367c132296a5f381d051438bf06dcddff3d0236df8ba6011a6aa5d0ffc31960d277c7f53a0ad98e66d6f8d6a0a",
    "linux-arm64":
      "fd245273c6ace20abc893f868d678c4a24c0dbe7d5340087f852d245e59329e66f79afce489dc1b396908d2f005b132eca8d15a7664508fe923627bb2eddee18",
  }),
  kubernetesServer("1.36.3", {
    "linux-amd64":
      "b0fc15554233d9dcf7284bca259bc238aa89003dc2d821f7074f385f3825dead854ae175482ccb5632a0930ffc1d3c0eff1cda2ada972fba9a5d46033a8b1e52",
    "linux-arm64":
      "65c78d6893d683fc5e7f232f8638243886c8b1b7dbe055746ae7d38fdf8016456b1710ce4fc1133127880a65aed9492f737995694462baad13495a7f3d9ef0c5",
  }),
  kubernetesServer("1.37.3", {
    "linux-amd64":
      "67652f4ad6ea361297dd3dfa1f97da0da43c3f174da7f11e6056338efe931e6884571188a863990de5473c2a02498ccbde64cfd540a5bab3fd1cbb0b0fee09af",
    "linux-arm64":
      "212549ca0035786df934f67c8bde2e52b603754ddd56ff8c5d1b1a14131eed9262d16ac1f744d52cb23a0928537b4ae588b8c7ebc81570fb4068b9c13c52eaf7",
  }),
  {
    version: opaVersion,
    binaries: ["opa"],
    url: (platform) => {
      const file = `opa_${platform.replace("-", "_")}${platform === "linux-amd64" ? "_static" : ""}`;
      return `https://github.com/open-policy-agent/opa/releases/download/v${opaVersion}/${file}`;
    },
    sha256: {
      "linux-amd64": "e83da46804832578e9d9e1733dffbe4d3b5f8cc9c26eb124da9ceea4abfe189f",
      "linux-arm64": "02da9afdf1433b067ccc1271b40669296bcaadc37ae43fab0285892a4ddb2eed",
      "darwin-amd64": "088f6c9d8c7b0e2ee0bee450cba7599953e3167649f3623019bada67a26229a4",
      "darwin-arm64": "48360aaa595e5bb2ae412355519f99e57360413552bb2b8786e9968a227fa009",
    },
  },
  // The checksums of the next three are those in kubernetes-sigs/kubespray, which copies them from the releases.
  {
    version: "1.7.34",
    folder: "bin",
    binaries: ["containerd", "containerd-shim-runc-v2", "ctr"],
    url: (platform) =>
      `https://github.com/containerd/containerd/releases/download/v1.7.34/containerd-static-1.7.34-${platform}.tar.gz`,
    sha256: {
      "linux-amd64": "8e244782bbbbe39b2213b961f0939974e88b33f68bed13c6b51f8b4c4ab8ca47",
      "linux-arm64": "4aa54ecace7a22bc9e5dccbf06de7a0d8ad79db02fb04b348191802c8880cbc7",
    },
  },
  {
    version: "1.3.6",
    binaries: ["runc"],
    url: (platform) => `https://github.com/opencontainers/runc/releases/download/v1.3.6/runc.${platform.split("-")[1]}`,
    sha256: {
      "linux-amd64": "3f3921dbbee7723e9868f97e88e51ffc910206e3ba55646e74d93d24ea76023c",
      "linux-arm64": "6be27a061ef89bb14c6cb495405bba80f46cea213b8f79378a6086b1bac6b747",
    },
  },
  {
    version: "1.9.1",
    folder: ".",
    binaries: ["ptp", "host-local", "loopback", "portmap"],
    url: (platform) =>
      `https://github.com/containernetworking/plugins/releases/download/v1.9.1/cni-plugins-${platform}-v1.9.1.tgz`,
    sha256: {
      "linux-amd64": "b98f74a0f8522f0a83867178729c1aa70f2158f90c45a2ca8fa791db1c76b303",
      "linux-arm64": "56171987d3947707c3563db2f4001bccaf50fd63468611b9f3cbecb1375ee7ec",
    },
  },
  {
    version: "1.12.1",
    folder: "",
    binaries: ["coredns"],
    url: (platform) =>
      `https://github.com/coredns/coredns/releases/download/v1.12.1/coredns_1.12.1_${platform.replace("-", "_")}.tgz`,
    sha256: {
      "linux-amd64": "886206d686363cd7d71c62ac47287692b954da3dfc9bcbffedd80d4b69358001",
      "linux-arm64": "f1c9030a7fbf3c9f5421894211b3bee62de7e77d260fc4282a0d8104376b6300",
    },
  },
];
