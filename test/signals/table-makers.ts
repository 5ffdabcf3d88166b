// A small table from each maker whose layout is odd, and what `signalsOf` should make of it.

export const labview = (...rows: string[]) =>
  [
    "LabVIEW Measurement\t",
    "Writer_Version\t2",
    "***End_of_Header***\t",
    "",
    "Channels\t2\t\t",
    "Samples\t3\t3\t",
    "Y_Unit_Label\tVolts\tg\t",
    "X_Dimension\tTime\tTime\t",
    "X0\t2.0E+0\t2.0E+0\t",
    "Delta_X\t0.25\t0.25\t",
    "***End_of_Header***\t\t\t",
    "X_Value\tShunt\tW\tComment",
    ...rows,
    "",
  ].join("\n");

const gwInstek = (mode: string, rows: string) =>
  `Memory Length,4,Memory Length,4,\nSource,CH1,Source,CH2,\nVertical Units,V,Vertical Units,A,\nVertical Scale,1.000E-01,Vertical Scale,5.000E+00,\nSampling Period,1.000E-03,Sampling Period,1.000E-03,\nTime,12-Jan-20 10:00:00,Time,12-Jan-20 10:00:00,\nMode,${mode},Mode,${mode},\nWaveform Data,,Waveform Data,,\n${rows}`;
const gwSignals = {
  timesS: [0, 0.001, 0.002, 0.003],
  "CH1 (V)": [0.188, -0.1, 0, 0.004],
  "CH2 (A)": [5, 0.2, -1, 0.4],
};

const pod = (bits: Record<number, number[]>) =>
  Object.fromEntries(
    Array.from({ length: 8 }, (_, bit) => [`D${bit + 8} (logic)`, bits[bit] ?? [0, 0, 0]]),
  );

export const makers: Record<string, [text: string, signals: object]> = {
  "LabVIEW with no times": [
    labview("\t1.5\t0.5\tfirst", "\t2.5\t0.25", "\t0.5\t0.75").replaceAll(".", ","),
    { timesS: [2, 2.25, 2.5], "Shunt (V)": [1.5, 2.5, 0.5], "W (g)": [0.5, 0.25, 0.75] },
  ],
  "LabVIEW with times for each channel, one of them empty": [
    "LabVIEW Measurement\t\nChannels\t3\nDelta_X\t0.5\t\t0.5\t\t1\nX_Value\tCH1\tX_Value\tai1\tX_Value\tUntitled\tComment\n0.0\t1.5\t0.0\t3.5\n0.5\t2.5\t0.5\t4.5\n1.0\t0.5\t1.0\t2.5\n",
    { timesS: [0, 0.5, 1], "CH1 ()": [1.5, 2.5, 0.5], "ai1 ()": [3.5, 4.5, 2.5] },
  ],
  "Saleae with dates, over midnight": [
    "Time [s],Channel 0,CLK\n2026-01-30T23:59:59.999999990+01:00,1,0\n2026-01-30T23:59:59.999999993+01:00,0,0\n2026-01-31T00:00:01.000000001+01:00,0,1\n",
    {
      held: true,
      timesS: [0, 3e-9, 1.000000011],
      "Channel 0 (logic)": [1, 0, 0],
      "CLK (logic)": [0, 0, 1],
    },
  ],
  "Saleae with X at both ends": [
    "Time [s],Channel 0,Channel 1\n0.0,X,1\n0.25,1,1\n0.5,0,1\n0.75,0,X\n",
    {
      held: true,
      timesS: [0, 0.25, 0.5, 0.75],
      "Channel 0 (logic)": [NaN, 1, 0, 0],
      "Channel 1 (logic)": [1, 1, 1, NaN],
    },
  ],
  Ikalogic: [
    "Times;CH1 MOSI;CH2\n0 ns;1;0\n4.860 530 us;0;0\n25.079 490 ms;0;1\n1.000 000 010 s;1;1\n",
    {
      held: true,
      timesS: [0, 4.86053e-6, 0.02507949, 1.00000001],
      "CH1 MOSI (logic)": [1, 0, 0, 1],
      "CH2 (logic)": [0, 0, 1, 1],
    },
  ],
  "sigrok's changes, in a unit that only the rate tells": [
    "; Samplerate: 200 kHz\nTime,D0\n5,1\n10,0\n25,1\n45,0\n",
    { held: true, timesS: [5e-6, 1e-5, 2.5e-5, 4.5e-5], "D0 (logic)": [1, 0, 1, 0] },
  ],
  "GW Instek's codes": [gwInstek("Fast", "47,,25,,\n-25,,1,,\n0,,-5,,\n1,,2,,\n"), gwSignals],
  "GW Instek's volts": [
    gwInstek(
      "Detail",
      "0,0.188,0,5,\n1e-3,-0.1,1e-3,0.2,\n2e-3,0,2e-3,-1,\n3e-3,0.004,3e-3,0.4,\n",
    ),
    gwSignals,
  ],
  "GW Instek's codes of one channel": [
    "Memory Length,4,\nSource,CH1,\nVertical Units,V,\nVertical Scale,1.0E-01,\nSampling Period,1.0E-03,\nTime,12-Jan-20 10:00:00,\nWaveform Data,\n47, \n-25, \n0, \n1, \n",
    { timesS: gwSignals.timesS, "CH1 (V)": gwSignals["CH1 (V)"] },
  ],
  "changes by the number of their sample": [
    "Sample rate,1 kHz\nSample, Channel 0\n0, 1\n1200, 0\n1300, 1\n9000, 1\n",
    { held: true, timesS: [0, 1.2, 1.3, 9], "Channel 0 (logic)": [1, 0, 1, 1] },
  ],
  "Owon HDS": [
    "Channel  :,CH1,CH2\nVoltage per ADC value:,20.00mV,20.00mV\nTime interval   :,2.00uS,2.00uS\n\nindex,CH1_Voltage(mV),CH2_Voltage(mV)\n1,1620.00,20.00\n2,-20.00,40.00\n3,0.00,20.00\n",
    { timesS: [0, 2e-6, 4e-6], "CH1 (V)": [1.62, -0.02, 0], "CH2 (V)": [0.02, 0.04, 0.02] },
  ],
  "Owon VDS, whose times count down": [
    "#,Time(ms),CH1(mV)\n0,0.5000000,400.00\n1,0.0000000,480.00\n2,-0.5000000,12000.00\n",
    { timesS: [-0.0005, 0, 0.0005], "CH1 (V)": [0.4, 0.48, 12] },
  ],
  PicoLog: [
    "Zeit\tKanal 1\r\n\0Sekunden\t( mV )\r\n\x000\t1,200\r\n2\t0,700\r\n4\t1,100\r\n",
    { timesS: [0, 2, 4], "Kanal 1 (V)": [0.0012, 0.0007, 0.0011] },
  ],
  "a logger's times of day": [
    ",Oven (°C)\n09:59:58,20.5\n10:00:00,21.5\n10:00:02,21.25\n",
    { timesS: [0, 2, 4], "Oven (°C)": [20.5, 21.5, 21.25] },
  ],
  "Rigol's logic pod": [
    "X,CH1,D15-D8,Start,Increment,\nSequence,Volt,,-1.0e-03,1.0e-03\n0,2.5e+00,0x03,\n1,1.5e+00,0x8E,\n2,0.5e+00,0x00,\n",
    {
      timesS: [-0.001, 0, 0.001],
      "CH1 (V)": [2.5, 1.5, 0.5],
      ...pod({ 0: [1, 0, 0], 1: [1, 1, 0], 2: [0, 1, 0], 3: [0, 1, 0], 7: [0, 1, 0] }),
    },
  ],
  "Tektronix's I and Q": [
    "Sample Interval,0.25\nVertical Units,V\nIQ_span,1.0e+06\n\nTIME,REF6\n0,1.5\n0.25,-1.5\n0.5,2.5\n0.75,-2.5\n",
    { timesS: [0, 0.5], "I (V)": [1.5, 2.5], "Q (V)": [-1.5, -2.5] },
  ],
  LTspice: [
    "time\tV(s)\tI(R1)\tV(a)*I(R1)\n0\t0.5\t0.25\t0.125\n1e-9\t1.5\t0.75\t2.5\n0.5\t2.5\t1.25\t3.5\n0.6\t0.5\t0.25\t1.5\n",
    {
      timesS: [0, 1e-9, 0.5, 0.6],
      "V(s) (V)": [0.5, 1.5, 2.5, 0.5],
      "I(R1) (A)": [0.25, 0.75, 1.25, 0.25],
      "V(a)*I(R1) ()": [0.125, 2.5, 3.5, 1.5],
    },
  ],
};
