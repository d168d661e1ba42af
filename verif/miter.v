// `differ` rises if a lawful host can tell the core `faulty` from the core `sound` in any cycle.
// The host holds each request until it is taken, and makes none in reset. All else is free.
module miter (
  input aclk, host_resetn,
  input brief,
  input [15:0] fault,
  input [7:0] aw_offer, ar_offer,
  input [36:0] w_offer,
  input [33:0] probe_offer,
  input bready, rready, tready,
  output differ
);
  // Yosys joins these to the sound core's registers.
  (* keep *) wire [31:0] cycles, recalls, unconverged, bad_frames;
  // No recall lasts 2^CYCLE_BITS - 1 cycles. Saying so lets induction see that the bits above stay
  // zero. If `brief`, the host also resets the cores before a count passes BRIEF_BITS.
  wire full = &recalls[`BRIEF_BITS-1:0] || &unconverged[`BRIEF_BITS-1:0]
      || &bad_frames[`BRIEF_BITS-1:0] || &cycles[`BRIEF_CYCLE_BITS-1:0];
  // A run begins with a reset, since a fault on a register's output costs it its initial value.
  reg [1:0] begun = 0;
  always @(posedge aclk) begun <= {begun[0], 1'b1};
  wire aresetn = begun[1] && host_resetn && !(&cycles[`CYCLE_BITS-1:0]) && !(brief && full);

  reg [7:0] aw_held = 0, ar_held = 0;
  reg [36:0] w_held = 0;
  reg [33:0] probe_held = 0;
  // The top bit of each is VALID.
  wire [7:0] aw = !aresetn ? 0 : aw_held[7] ? aw_held : aw_offer;
  wire [7:0] ar = !aresetn ? 0 : ar_held[7] ? ar_held : ar_offer;
  wire [36:0] w = !aresetn ? 0 : w_held[36] ? w_held : w_offer;
  wire [33:0] probe = !aresetn ? 0 : probe_held[33] ? probe_held : probe_offer;

`define CORE(name, choice) \
  wire [3:0] name``_ready; \
  wire [2:0] name``_b; \
  wire [34:0] name``_r; \
  wire [33:0] name``_result; \
  name name``_core ( \
    choice .aclk(aclk), .aresetn(aresetn), \
    .s_axi_awvalid(aw[7]), .s_axi_awaddr(aw[6:0]), .s_axi_awready(name``_ready[0]), \
    .s_axi_wvalid(w[36]), .s_axi_wstrb(w[35:32]), .s_axi_wdata(w[31:0]), \
    .s_axi_wready(name``_ready[1]), \
    .s_axi_bvalid(name``_b[2]), .s_axi_bresp(name``_b[1:0]), .s_axi_bready(bready), \
    .s_axi_arvalid(ar[7]), .s_axi_araddr(ar[6:0]), .s_axi_arready(name``_ready[2]), \
    .s_axi_rvalid(name``_r[34]), .s_axi_rresp(name``_r[33:32]), .s_axi_rdata(name``_r[31:0]), \
    .s_axi_rready(rready), \
    .s_axis_tvalid(probe[33]), .s_axis_tlast(probe[32]), .s_axis_tdata(probe[31:0]), \
    .s_axis_tready(name``_ready[3]), \
    .m_axis_tvalid(name``_result[33]), .m_axis_tlast(name``_result[32]), \
    .m_axis_tdata(name``_result[31:0]), .m_axis_tready(tready) \
  ); \
  wire [75:0] name``_shown = { \
    name``_ready & {probe[33], ar[7], w[36], aw[7]}, \
    name``_b[2] ? name``_b : 3'd0, \
    !name``_r[34] ? 35'd0 : name``_r[33] ? {name``_r[34:32], 32'd0} : name``_r, \
    name``_result[33] ? name``_result : 34'd0 \
  };

`define CHOICE .fault(fault),
  `CORE(sound, )
  `CORE(faulty, `CHOICE)

  always @(posedge aclk) begin
    aw_held <= sound_ready[0] ? 0 : aw;
    w_held <= sound_ready[1] ? 0 : w;
    ar_held <= sound_ready[2] ? 0 : ar;
    probe_held <= sound_ready[3] ? 0 : probe;
  end
  assign differ = begun[1] && sound_shown != faulty_shown;
endmodule
